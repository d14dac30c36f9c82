/* Whether Slurm's history has reached the daemon, and under which names. */
#include <errno.h>

#include "client/profctl/slurm/check.h"
#include "client/support/human/format.h"
#include "client/support/slurm/site.h"
#include "client/support/slurm/task-name.h"
#include "common/base/alloc.h"

static void check_partitions(struct check *check, struct invocation *invocation) {
    CLEANUP(buffer_done) struct buffer unknown = {0};
    const char *name;
    json_t *partition;

    json_object_foreach (check->facts.partitions, name, partition) {
        json_auto_t *question = must(json_pack("{ssss}", "task", "any", "partition", name));
        json_auto_t *answer = NULL;

        if (command_call(invocation, "query", question, &answer) == -ENOENT)
            buffer_printf(&unknown, "%s%s", unknown.length > 0 ? ", " : "", name);
    }
    if (unknown.length > 0)
        check_find(check, VERDICT_NOTE,
                   "profd knows no node in partition %s; unless that is empty, run 'profctl slurm "
                   "sync'",
                   buffer_string(&unknown));
}

void check_daemon(struct check *check, struct invocation *invocation) {
    check->subject = "daemon";
    if (command_call(invocation, "status", NULL, &check->status) < 0) {
        check_find(check, VERDICT_MISSING, "%s; run 'systemctl enable --now profd.socket'",
                   invocation->error.message);
        return;
    }

    double runs = json_figure(check->status, "runs");
    if (json_member(check->status, "store_error"))
        check_find(check, VERDICT_MISSING, "profd cannot store runs: %s",
                   json_word(check->status, "store_error"));
    if (runs > 0)
        check_find(check, VERDICT_OK, "profd knows %s and %s", format_count(runs, "run").text,
                   format_count(json_figure(check->status, "nodes"), "node").text);
    else
        check_find(check, VERDICT_MISSING, "profd knows no runs; run 'profctl slurm sync'");
    check_partitions(check, invocation);
}

void check_names(struct check *check) {
    struct error error;

    check->subject = "names";
    if (site_template(NULL, &check->pattern, &error) < 0) {
        check_find(check, VERDICT_MISSING, "%s", error.message);
        return;
    }

    if (template_uses(check->pattern, LABEL_COMMENT) &&
        !facts_config_has(&check->facts, "AccountingStoreFlags", "job_comment"))
        check_find(check, VERDICT_MISSING,
                   "the template has {comment}, which Slurm does not keep; set "
                   "AccountingStoreFlags=job_comment");
    else
        check_find(check, VERDICT_OK, "tasks are named %s", check->pattern);
    if (!template_uses(check->pattern, LABEL_USER))
        check_find(check, VERDICT_NOTE,
                   "without {user}, one user's jobs change what is predicted for another's");
    if (template_uses(check->pattern, LABEL_PARTITION))
        check_find(check, VERDICT_NOTE,
                   "a job that lists several partitions is predicted under the first's name");
}
