#include "tests/train/episodes.h"

#include <stdlib.h>

#include "common/base/alloc.h"
#include "common/predictor/site-training.h"

static int add_step(struct log *log, const char *word, json_t *body, struct error *error) {
    static const char *const words[] = {"episode", "node", "ask", "observe"};
    struct step step = {.body = json_incref(body)};

    int r = field_choose("a step", word, words, ELEMENTS(words), error);
    step.kind = r < 0 ? STEP_EPISODE : (unsigned)r;
    if (step.kind >= STEP_ASK)
        r = run_decode(body, &step.run, error);
    log->steps = xgrow(log->steps, &log->capacity, log->count + 1, sizeof step);
    log->steps[log->count++] = step;
    return r < 0 ? r : 0;
}

static int add_line(struct logs *logs, const char *line, struct error *error) {
    json_auto_t *json = NULL;

    int r = json_parse(line, strlen(line), &json, error);
    if (r < 0)
        return r;

    const char *word = json_string_value(json_array_get(json, 0));
    const char *name = json_string_value(json_array_get(json, 1));
    if (word && name && strcmp(word, "log") == 0) {
        logs->items = xgrow(logs->items, &logs->capacity, logs->count + 1, sizeof *logs->items);
        logs->items[logs->count] = (struct log){xstrdup(name)};
        for (enum quantity quantity = 0; quantity < N_QUANTITIES; quantity++)
            logs->items[logs->count].shares[quantity] =
                json_number_value(json_array_get(json_array_get(json, 2), quantity));
        logs->count++;
        return 0;
    }
    if (!word || logs->count == 0)
        return error_set(error, -EINVAL, "it is no step of a log");
    return add_step(&logs->items[logs->count - 1], word, json_array_get(json, 1), error);
}

int logs_read(struct logs *logs, FILE *file, struct error *error) {
    CLEANUP(freep) char *line = NULL;
    size_t size = 0;

    for (size_t number = 1; getline(&line, &size, file) > 0; number++) {
        int r = add_line(logs, line, error);
        if (r < 0)
            return error_prefix(error, r, "line %zu: ", number);
    }
    return 0;
}

void logs_done(struct logs *logs) {
    for (struct log *log = logs->items; log < logs->items + logs->count; log++) {
        for (size_t i = 0; i < log->count; i++) {
            run_done(&log->steps[i].run);
            json_decref(log->steps[i].body);
        }
        free(log->steps);
        free(log->name);
    }
    free(logs->items);
}

static void set_node(struct model *model, json_t *body) {
    CLEANUP(node_record_done) struct node_record record = {0};

    if (node_record_decode(body, &record, &(struct error){0}) == 0)
        HOSTLIST_FOREACH (name, &record.names)
            fleet_set(&model->fleet, name, &record.update);
}

static struct question question_about(const struct model *model, const struct run *run) {
    struct question question;

    question_init(&question);
    question.task = run->task;
    question.user = run->user;
    question.script_key = run->script_key;
    question.class = run->node ? fleet_find_class(&model->fleet, run->node) : NULL;
    question.job_request = run->job_request;
    question.submission = run->submission;
    return question;
}

static void observe(struct model *model, struct run run, double issued_bound) {
    if (known(run.submission.submitted_at))
        run.issued_bound[run.user ? QUANTITY_TIME : QUANTITY_MEMORY] =
            positive_or_unknown(issued_bound);
    model_observe(model, &run, known_or(run.ended_at, 0));
}

void log_replay(const struct log *log, const union network *networks, asker ask, void *context) {
    CLEANUP(model_done) struct model model = {0};
    CLEANUP(intmap_done) struct intmap issued = {0}; /* by id, in thousandths */

    for (struct step *step = log->steps; step < log->steps + log->count; step++)
        if (step->kind == STEP_EPISODE) {
            model_done(&model);
            intmap_done(&issued);
            for (enum quantity quantity = 0; quantity < N_QUANTITIES; quantity++)
                site_training_start_from(&model.predictor, quantity, &networks[quantity]);
        } else if (step->kind == STEP_NODE)
            set_node(&model, step->body);
        else if (step->kind == STEP_OBSERVE)
            observe(&model, step->run, (double)intmap_get(&issued, id_key(step->run.id)) / 1000);
        else {
            struct question question = question_about(&model, &step->run);

            model_catch_up(&model, question.task);

            double bound = ask(context, &model, &question, &step->run);
            if (bound > 0 && bound < 1e15)
                intmap_put(&issued, id_key(step->run.id), (uint64_t)ceil(1000 * bound));
        }
}
