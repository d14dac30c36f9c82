/* profctl advise: limits as a Nextflow config, a Snakemake profile or lines for sbatch. */
#include <stdlib.h>

#include "client/profctl/advise/choice.h"
#include "client/profctl/advise/formats.h"
#include "client/profctl/advise/requests.h"
#include "client/profctl/commands/commands.h"
#include "client/profctl/report/advice.h"
#include "client/profctl/report/limits.h"
#include "client/profctl/report/stored-history.h"
#include "client/support/human/format.h"
#include "client/support/output.h"
#include "common/base/alloc.h"
#include "common/wire/records.h"

#define NAMES_IN_A_NOTE 5

static const struct field own_options[] = {
    {"format", 0, UNIT_WORD},
    REPEATED_OPTION("task"),
    {"prefix", 0, UNIT_NAME},
    {"user", 0, UNIT_NAME},
    {"confidence", 0, UNIT_SHARE, 0.5, 1},
    {0},
};

struct advising {
    struct invocation *invocation;
    json_t *options; /* its own */
    const struct advice_format *format;
    double confidence;

    struct history history;
    struct model model; /* it learns the runs only if there is no daemon to ask */
};

static void advising_done(struct advising *advising) {
    json_decref(advising->options);
    history_done(&advising->history);
    model_done(&advising->model);
}

static int parse_options(struct advising *advising) {
    struct invocation *invocation = advising->invocation;
    struct error *error = &invocation->error;
    const char *names[N_ADVICE_FORMATS];
    int format = 0;

    FIELDS_FOREACH (field, own_options)
        json_object_set_new(advising->options, field->name,
                            command_take_option(invocation, field->name));
    for (size_t i = 0; i < N_ADVICE_FORMATS; i++)
        names[i] = advice_formats[i].name;

    const char *word = json_text(advising->options, "format");
    advising->confidence =
        known_or(json_figure(advising->options, "confidence"), ADVICE_CONFIDENCE);
    if (confidence_check(advising->confidence, error) < 0 ||
        (word && (format = field_choose("format", word, names, N_ADVICE_FORMATS, error)) < 0))
        return error_prefix(error, COMMAND_MISUSED, "--");
    if (invocation->n_operands == 0 && json_object_size(invocation->options) > 0)
        return error_set(error, COMMAND_MISUSED, "options for reading files need a FILE");

    advising->format = &advice_formats[format];
    return 0;
}

static int list_tasks(struct advising *advising, json_t **ret) {
    struct invocation *invocation = advising->invocation;
    struct history *history = &advising->history;
    struct history_gaps gaps = {UNKNOWN};

    int r = invocation->n_operands > 0
                ? history_read(history, invocation, &advising->model.fleet)
                : stored_history_read(history, invocation, &advising->model.fleet, &gaps);
    if (r < 0)
        return r;

    if (invocation->n_operands > 0)
        limits_learn(&advising->model, &history->runs);
    *ret = requests_by_task(&history->runs);
    return 0;
}

static int ask(struct advising *advising, json_t *question, double *limits) {
    struct invocation *invocation = advising->invocation;

    return limits_find(invocation, invocation->n_operands > 0 ? &advising->model : NULL, question,
                       limits);
}

static int find_limits(struct advising *advising, const json_t *task, double *limits) {
    json_auto_t *question = advice_question(task, advising->confidence);
    double capped[N_QUANTITIES];

    /* One setting serves all of a step's jobs, and the latest may be a retry with more cores. */
    if (advising->format->is_for_workflow) {
        json_object_del(question, "cores");
        json_object_del(question, "gpus");
        json_object_del(question, "node_count");
    }

    /* A request that was enough for every run caps a limit. If the latest was not, a retry's may
     * have been, and no node need have room for more. */
    int r = ask(advising, question, limits);
    if (r < 0 || !requests_raise(task, limits, question) ||
        (r = ask(advising, question, capped)) < 0)
        return r;
    for (enum quantity quantity = 0; quantity < N_QUANTITIES; quantity++)
        if (capped[quantity] < limits[quantity])
            limits[quantity] = capped[quantity];
    return 0;
}

static void note_names(const json_t *names, const char *why) {
    CLEANUP(buffer_done) struct buffer list = {0};
    size_t count = json_array_size(names);

    for (size_t i = 0; i < min_size(count, NAMES_IN_A_NOTE); i++)
        buffer_printf(&list, "%s%s", i > 0 ? ", " : "",
                      json_string_value(json_array_get(names, i)));
    if (count > NAMES_IN_A_NOTE)
        buffer_printf(&list, " and %zu more", count - NAMES_IN_A_NOTE);
    if (count > 0)
        complain("left out %s: %s", buffer_string(&list), why);
}

static int by_text(const void *a, const void *b) {
    return strcmp(*(const char *const *)a, *(const char *const *)b);
}

/* Free the array. */
static const char **sorted_keys(json_t *object) {
    const char **keys = xcalloc(json_object_size(object) + 1, sizeof *keys), *key;
    size_t count = 0;
    json_t *value;

    json_object_foreach (object, key, value)
        keys[count++] = key;
    qsort(keys, count, sizeof *keys, by_text);
    return keys;
}

static json_t *limit_or_null(double limit) {
    return known(limit) ? json_real(limit) : json_null();
}

static int advise(struct advising *advising, json_t *chosen, json_t *advised) {
    json_auto_t *unsure = must(json_array()), *unfit = must(json_array());
    CLEANUP(freep) const char **names = sorted_keys(chosen);
    const char *refusal = NULL;

    for (const char **name = names; *name; name++) {
        const char *why = advising->format->refusal ? advising->format->refusal(*name) : NULL;
        const json_t *task = json_member(chosen, *name);
        double limits[N_QUANTITIES];

        if (why) {
            refusal = why;
            json_push(unfit, json_string(*name));
            continue;
        }

        int r = find_limits(advising, task, limits);
        if (r < 0)
            return r;
        if (!known(limits[QUANTITY_TIME]) && !known(limits[QUANTITY_MEMORY]))
            json_push(unsure, json_string(*name));
        else
            json_push(advised, json_pack("{sssssoso}", "task", json_word(task, "task"), "name",
                                         *name, "limit_s", limit_or_null(limits[QUANTITY_TIME]),
                                         "limit_bytes", limit_or_null(limits[QUANTITY_MEMORY])));
    }
    note_names(unfit, refusal);
    note_names(unsure, "the runs give no safe limit yet");
    return 0;
}

static int run(struct invocation *invocation) {
    CLEANUP(advising_done) struct advising advising = {invocation, must(json_object())};
    json_auto_t *tasks = NULL, *result = must(json_pack("{s[]}", "tasks"));
    json_t *advised = json_member(result, "tasks");
    CLEANUP(buffer_done) struct buffer text = {0};
    size_t of_others;

    int r = parse_options(&advising);
    if (r < 0 || (r = list_tasks(&advising, &tasks)) < 0)
        return r;

    struct task_choice choice = {
        json_text(advising.options, "user"), json_member(advising.options, "task"),
        json_word(advising.options, "prefix"), advising.format->is_for_workflow};
    json_auto_t *chosen = choose_tasks(tasks, choice, &of_others);
    if (of_others > 0 && !choice.user)
        complain("left out %s of other users; --user chooses one",
                 format_count((double)of_others, "task").text);
    else if (json_object_size(chosen) == 0)
        complain("%s", json_array_size(tasks) > 0 ? "no task fits the options" : "no task has run");
    if ((r = advise(&advising, chosen, advised)) < 0)
        return r;

    if (invocation->json)
        say_json(result);
    else {
        advising.format->write(advised, &text);
        fputs(buffer_string(&text), stdout);
    }
    if (advising.history.rejected > 0)
        return COMMAND_HAS_COMPLAINED;
    return json_array_size(advised) > 0 ? 0 : COMMAND_NO_PREDICTION;
}

const struct command command_advise = {
    "advise",
    "[FILE...]",
    "Write limits for Nextflow, Snakemake or sbatch",
    "  --format sbatch|nextflow|snakemake|snakemake8\n"
    "                          lines for a script, a config for -c, or a profile (sbatch)\n"
    "  --task PATTERN          only these tasks, such as 'NFCORE_SAREK:*'; may be repeated\n"
    "  --prefix TEXT           only the tasks that begin so; a workflow gets them without it\n"
    "  --user NAME             this user's tasks in place of yours\n"
    "  --confidence P          raise the limits to the bounds at P, if that is above 0.99\n"
    "\n"
    "With FILE, such as a Nextflow trace, it needs no daemon and takes the options of\n"
    "'profctl import'. A task without a safe limit is left out, and so keeps its own settings.\n",
    .max_operands = ANY_NUMBER,
    .options = {own_options, import_options},
    .run = run,
    .sends_files = true,
};
