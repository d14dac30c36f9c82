#include "client/profctl/slurm/eta-lengths.h"

#include <stdlib.h>
#include <unistd.h>

#include "client/support/output.h"
#include "client/support/slurm/annotation.h"
#include "client/support/slurm/resources.h"
#include "client/support/slurm/site.h"
#include "client/support/slurm/task-name.h"
#include "client/support/submission.h"
#include "common/base/alloc.h"
#include "common/base/text.h"

/* A second or so of the daemon's time. */
#define MOST_ASKED_OF_OTHERS 5000

#define NO_LENGTH ((struct length){UNKNOWN, UNKNOWN, UNKNOWN})

void length_source_done(struct length_source *source) {
    free(source->pattern);
    json_decref(source->last_question);
}

static void offer_figure(json_t *question, const char *key, double value) {
    if (value > 0)
        json_put_figure(question, key, value);
}

static void offer_text(json_t *question, const char *key, const char *text) {
    if (*text && text_is_utf8(text))
        json_put_text(question, key, text);
}

static json_t *make_question(const char *pattern, const struct squeue_job *job,
                             const struct annotation *annotation) {
    const char *const *cells = job->cells;
    CLEANUP(freep)
    char *partition = must(strndup(cells[SQUEUE_PARTITION], strcspn(cells[SQUEUE_PARTITION], ",")));
    CLEANUP(freep) char *rule = job_rule(cells[SQUEUE_NAME], cells[SQUEUE_COMMENT]);
    const char *labels[N_JOB_LABELS] = {
        [LABEL_USER] = cells[SQUEUE_USER],       [LABEL_NAME] = cells[SQUEUE_NAME],
        [LABEL_COMMENT] = cells[SQUEUE_COMMENT], [LABEL_ACCOUNT] = cells[SQUEUE_ACCOUNT],
        [LABEL_PARTITION] = partition,           [LABEL_RULE] = rule,
    };
    CLEANUP(freep) char *task = template_fill(pattern, labels);
    json_t *question = must(json_pack("{sb}", "phases", false));
    double nodes = squeue_number(job, SQUEUE_NODES);

    offer_text(question, "task", task);
    offer_text(question, "user", cells[SQUEUE_USER]);
    offer_text(question, "script_hash", annotation->script_hash);
    submission_offer_text(question, "account", cells[SQUEUE_ACCOUNT]);
    submission_offer_text(question, "work_dir", cells[SQUEUE_WORK_DIR]);
    if (squeue_is_waiting(job))
        offer_text(question, "partition", partition);
    else
        offer_text(question, "node", cells[SQUEUE_HOST]);
    offer_figure(question, "cores", squeue_number(job, SQUEUE_CPUS));
    offer_figure(question, "node_count", nodes);
    offer_figure(question, "gpus", known_or(tres_gpus(cells[SQUEUE_TRES]), annotation->gpus));
    offer_figure(question, "requested_s", squeue_seconds(job, SQUEUE_LIMIT));
    if (nodes > 0)
        offer_figure(question, "requested_bytes",
                     floor(tres_amount(cells[SQUEUE_TRES], "mem") / nodes));
    return question;
}

static int ask(struct invocation *invocation, json_t *question, struct length *ret) {
    json_auto_t *answer = NULL;

    int r = command_call(invocation, "query", question, &answer);
    if (r == -ENOENT) {
        json_auto_t *anywhere = must(json_copy(question));

        json_object_del(anywhere, "partition");
        json_object_del(anywhere, "node");
        r = command_call(invocation, "query", anywhere, &answer);
    }
    if (r == 0)
        *ret = (struct length){json_figure(answer, "duration_s"),
                               json_figure(answer, "duration_bound_s"),
                               json_figure(answer, "confidence")};
    return r;
}

static void give_up(struct length_source *source) {
    complain("%s; going by the predictions made at submission, or else the requests",
             source->invocation->error.message);
    source->is_off = true;
}

static struct length ask_daemon(struct length_source *source, const struct squeue_job *job,
                                const struct annotation *annotation, bool is_own) {
    if (!source->pattern && site_template(NULL, &source->pattern, &source->invocation->error) < 0) {
        give_up(source);
        return NO_LENGTH;
    }

    json_auto_t *question = make_question(source->pattern, job, annotation);
    if (json_equal(question, source->last_question))
        return source->last_answer;

    json_decref(source->last_question);
    source->last_question = json_incref(question);
    source->last_answer = NO_LENGTH;
    source->n_asked_of_others += !is_own;

    int r = ask(source->invocation, question, &source->last_answer);
    if (r == -ENOTCONN)
        give_up(source);
    source->refuses_others |= r == -EPERM && !is_own;
    return source->last_answer;
}

struct length length_source_find(struct length_source *source, const struct squeue_job *job) {
    struct annotation annotation = annotation_parse(job->cells[SQUEUE_ADMIN_COMMENT]);
    struct length noted = {annotation.time_s, annotation.bound_s, annotation.confidence};
    bool is_own = squeue_number(job, SQUEUE_UID) == getuid();
    bool may_ask = is_own || (!known(noted.point_s) && !source->refuses_others &&
                              source->n_asked_of_others < MOST_ASKED_OF_OTHERS);

    if (source->is_off || !may_ask)
        return noted;

    struct length fresh = ask_daemon(source, job, &annotation, is_own);
    return known(fresh.point_s) ? fresh : noted;
}
