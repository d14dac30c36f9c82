#include "client/profctl/slurm/eta-lengths.h"

#include <stdlib.h>
#include <unistd.h>

#include "client/libprofd/columns.h"
#include "client/support/output.h"
#include "client/support/slurm/annotation.h"
#include "client/support/slurm/resources.h"
#include "client/support/slurm/site.h"
#include "client/support/slurm/task-name.h"
#include "client/support/submission.h"
#include "common/base/alloc.h"
#include "common/base/text.h"
#include "common/wire/rpc.h"

/* A second or so of the daemon's time. */
#define MOST_ASKED_OF_OTHERS 50000

#define NOT_ASKED SIZE_MAX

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
    json_t *question = must(json_object());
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

static int send_columns(void *invocation, json_t *params, json_t **ret,
                        UNUSED struct error *error) {
    return command_call(invocation, "query.many", params, ret);
}

static int ask(struct invocation *invocation, const json_t *questions, json_t **ret) {
    json_auto_t *members =
        must(json_pack("[ssss]", "duration_s", "duration_bound_s", "confidence", "error"));

    return columns_query(questions, members, send_columns, invocation, ret, &invocation->error);
}

static bool has_unknown_place(const json_t *answer) {
    return json_figure(json_member(answer, "error"), "code") == RPC_NOT_FOUND;
}

/* Asks again without the nodes and partitions that profd does not know. */
static int ask_anywhere(struct invocation *invocation, const json_t *questions, json_t *answers) {
    json_auto_t *again = must(json_array());
    json_auto_t *better = NULL;

    for (size_t i = 0; i < json_array_size(answers); i++)
        if (has_unknown_place(json_array_get(answers, i))) {
            json_t *question = json_array_get(questions, i);

            json_object_del(question, "partition");
            json_object_del(question, "node");
            json_push(again, json_incref(question));
        }

    int r = ask(invocation, again, &better);
    for (size_t i = 0, taken = 0; taken < json_array_size(better); i++)
        if (has_unknown_place(json_array_get(answers, i)))
            json_array_set(answers, i, json_array_get(better, taken++));
    return r;
}

struct survey {
    const struct squeue *squeue;
    struct length *lengths;
    size_t *places; /* of each job's question, or NOT_ASKED */
    json_t *questions;
};

static int list_questions(struct survey *survey, struct error *error) {
    CLEANUP(freep) char *pattern = NULL;
    size_t n_asked_of_others = 0;

    for (size_t i = 0; i < survey->squeue->count; i++) {
        const struct squeue_job *job = &survey->squeue->jobs[i];
        bool is_own = squeue_number(job, SQUEUE_UID) == getuid();

        if (!is_own &&
            (known(survey->lengths[i].point_s) || n_asked_of_others >= MOST_ASKED_OF_OTHERS))
            continue;

        int r = pattern ? 0 : site_template(NULL, &pattern, error);
        if (r < 0)
            return r;

        struct annotation annotation = annotation_parse(job->cells[SQUEUE_ADMIN_COMMENT]);
        json_auto_t *question = make_question(pattern, job, &annotation);
        size_t count = json_array_size(survey->questions);

        /* The tasks of an array ask alike. */
        if (count == 0 || !json_equal(question, json_array_get(survey->questions, count - 1))) {
            json_push(survey->questions, TAKE(question));
            n_asked_of_others += !is_own;
        }
        survey->places[i] = json_array_size(survey->questions) - 1;
    }
    return 0;
}

struct length *eta_find_lengths(struct invocation *invocation, const struct squeue *squeue) {
    struct length *lengths = xcalloc(squeue->count + 1, sizeof *lengths);
    CLEANUP(freep) size_t *places = xcalloc(squeue->count + 1, sizeof *places);
    json_auto_t *questions = must(json_array());
    json_auto_t *answers = NULL;

    for (size_t i = 0; i < squeue->count; i++) {
        struct annotation noted = annotation_parse(squeue->jobs[i].cells[SQUEUE_ADMIN_COMMENT]);

        lengths[i] = (struct length){noted.time_s, noted.bound_s, noted.confidence};
        places[i] = NOT_ASKED;
    }

    if (list_questions(&(struct survey){squeue, lengths, places, questions}, &invocation->error) <
            0 ||
        ask(invocation, questions, &answers) < 0 ||
        ask_anywhere(invocation, questions, answers) < 0)
        complain("%s; going by the predictions made at submission, or else the requests",
                 invocation->error.message);

    for (size_t i = 0; i < squeue->count; i++) {
        const json_t *answer = json_array_get(answers, places[i]);

        if (known(json_figure(answer, "duration_s")))
            lengths[i] = (struct length){json_figure(answer, "duration_s"),
                                         json_figure(answer, "duration_bound_s"),
                                         json_figure(answer, "confidence")};
    }
    return lengths;
}
