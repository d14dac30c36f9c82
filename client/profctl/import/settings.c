#include "client/profctl/import/settings.h"

#include "client/support/slurm/task-name.h"
#include "common/base/alloc.h"

const struct field import_options[] = {
    {"decimal", 0, UNIT_WORD},      {"dates", 0, UNIT_WORD},
    {"swf_failures", 0, UNIT_WORD}, {"template", 0, UNIT_TEXT},
    {"cluster", 0, UNIT_NAME},      REPEATED_OPTION("map"),
    REPEATED_OPTION("set"),         {"without", 0, UNIT_NAMES},
    {"lsf_memory", 0, UNIT_TEXT},   {0},
};

void import_settings_done(struct import_settings *settings) {
    json_decref(settings->snakemake_logs);
    inputs_done(&settings->inputs);
    mapping_done(&settings->mapping);
}

static int choose_spelling(struct invocation *invocation, const char *option,
                           const char *const words[static 3], const unsigned spellings[static 3],
                           struct spelling *spelling) {
    const char *word = json_text(invocation->options, option);
    int choice = word ? field_choose(option, word, words, 3, &invocation->error) : 0;

    if (choice < 0)
        return error_prefix(&invocation->error, COMMAND_MISUSED, "--");
    spelling->settled |= word ? spellings[choice] : 0;
    return 0;
}

static int choose_failures(struct invocation *invocation, bool *ret_ignore) {
    static const char *const words[] = {[false] = "learn", [true] = "ignore"};
    const char *word = json_text(invocation->options, "swf_failures");
    int choice =
        word ? field_choose("--swf-failures", word, words, ELEMENTS(words), &invocation->error) : 0;

    *ret_ignore = choice > 0;
    return choice < 0 ? COMMAND_MISUSED : 0;
}

static int add_each(struct invocation *invocation, const char *option,
                    int (*add)(struct mapping *mapping, const char *text, struct error *error),
                    struct mapping *mapping) {
    json_t *value;
    size_t i;

    json_array_foreach (json_member(invocation->options, option), i, value)
        if (add(mapping, json_string_value(value), &invocation->error) < 0)
            return error_prefix(&invocation->error, COMMAND_MISUSED, "--%s ", option);
    return 0;
}

int import_settings_parse(struct import_settings *settings, struct invocation *invocation) {
    struct mapping *mapping = &settings->mapping;

    int r = choose_spelling(invocation, "decimal", (const char *[3]){"point", "comma"},
                            (unsigned[3]){SPELT_DECIMAL_POINT, SPELT_DECIMAL_COMMA},
                            &settings->spelling);
    if (r == 0)
        r = choose_spelling(invocation, "dates", (const char *[3]){"dmy", "mdy", "unix"},
                            (unsigned[3]){SPELT_DAY_FIRST, SPELT_MONTH_FIRST, SPELT_UNIX_TIME},
                            &settings->spelling);
    if (r == 0)
        r = choose_failures(invocation, &settings->ignores_swf_failures);
    if (r == 0)
        r = add_each(invocation, "map", mapping_add_columns, mapping);
    if (r == 0)
        r = add_each(invocation, "set", mapping_add_constant, mapping);
    if (r == 0)
        r = add_each(invocation, "without", mapping_add_omission, mapping);

    settings->cluster = json_text(invocation->options, "cluster");
    settings->task_template = json_text(invocation->options, "template");
    if (r == 0 && settings->task_template &&
        template_check(settings->task_template, &invocation->error) < 0)
        r = error_prefix(&invocation->error, COMMAND_MISUSED, "--");

    settings->snakemake_logs = must(json_object());
    const char *lsf_memory = json_text(invocation->options, "lsf_memory");
    if (r == 0 && lsf_memory &&
        lsf_manner_parse(lsf_memory, &settings->lsf_memory, &invocation->error) < 0)
        r = error_prefix(&invocation->error, COMMAND_MISUSED, "--lsf-memory ");

    inputs_gather(&settings->inputs, invocation);
    mapping->serves_many_files = settings->inputs.count > 1;
    return r;
}
