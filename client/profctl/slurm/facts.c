#include "client/profctl/slurm/facts.h"

#include <stdlib.h>

#include "client/support/slurm/pairs.h"
#include "client/support/slurm/tool.h"
#include "common/base/alloc.h"
#include "common/base/text.h"

#define HOOK_MARK "profd-check "
#define FEDERATION_MARK "Federation:"

/* Nothing is queued. The hook's answer comes on standard error, even if the job is refused. */
#define TRIAL_JOB                                                                                  \
    "sbatch --test-only --job-name=profd-slurm-check --time=1 --wrap=true 2>&1 || true"

static void put_pair(json_t *object, char *pair) {
    char *key = strsep(&pair, "=");

    if (pair)
        json_put_text(object, text_trim(key), text_trim(pair));
}

static void take_config(struct facts *facts, char *line) {
    put_pair(facts->config, line);
}

/* slurmdbd's own settings come last, and so replace those of the same name from slurm.conf. */
static void take_database(struct facts *facts, char *line) {
    put_pair(facts->database, line);
}

static void take_named(json_t *all, const char *name_key, char *line) {
    json_auto_t *pairs = scontrol_parse_pairs(line);
    const char *name = json_text(pairs, name_key);

    if (name)
        json_object_set(all, name, pairs);
}

static void take_partition(struct facts *facts, char *line) {
    take_named(facts->partitions, "PartitionName", line);
}

static void take_node(struct facts *facts, char *line) {
    take_named(facts->nodes, "NodeName", line);
}

static void take_federation(struct facts *facts, char *line) {
    if (!facts->federation && strncmp(line, FEDERATION_MARK, strlen(FEDERATION_MARK)) == 0)
        facts->federation = xstrdup(text_trim(line + strlen(FEDERATION_MARK)));
}

static void take_trial(struct facts *facts, char *line) {
    char *fact = strstr(line, HOOK_MARK);

    if (fact)
        put_pair(facts->hook, fact + strlen(HOOK_MARK));
    else if (*line) {
        free(facts->trial_ending);
        facts->trial_ending = xstrdup(line);
    }
}

static int take_output(struct facts *facts, const char *const *words,
                       void (*take)(struct facts *facts, char *line), struct error *error) {
    CLEANUP(buffer_done) struct buffer output = {0};

    int r = tool_text(words, &output, error);
    if (r < 0)
        return r;

    for (char *rest = buffer_string(&output), *line; (line = strsep(&rest, "\n"));)
        if (text_is_utf8(line))
            take(facts, line);
    return 0;
}

int facts_gather_cluster(struct facts *facts, struct error *error) {
    static const char *const config[] = {"scontrol", "--local", "show", "config", NULL};
    static const char *const partitions[] = {"scontrol", "--local",   "-ao",
                                             "show",     "partition", NULL};
    static const char *const nodes[] = {"scontrol", "--local", "-ao", "show", "node", NULL};
    struct error ignored;

    *facts = (struct facts){must(json_object()), must(json_object()), must(json_object()),
                            must(json_object()), must(json_object()), xstrdup("")};

    int r = take_output(facts, config, take_config, error);
    if (r < 0 || (r = take_output(facts, partitions, take_partition, error)) < 0)
        return r;

    /* A site may keep them from ordinary users. */
    take_output(facts, nodes, take_node, &ignored);
    return 0;
}

int facts_gather(struct facts *facts, struct error *error) {
    static const char *const federation[] = {"scontrol", "show", "federation", NULL};
    static const char *const database[] = {"sacctmgr", "show", "config", NULL};
    static const char *const trial[] = {"sh", "-c", TRIAL_JOB, NULL};
    struct error ignored;

    int r = facts_gather_cluster(facts, error);
    if (r < 0)
        return r;

    /* A site may keep these from ordinary users. The findings say what could not be checked. */
    take_output(facts, federation, take_federation, &ignored);
    if (facts_config_has(facts, "AccountingStorageType", "slurmdbd"))
        take_output(facts, database, take_database, &ignored);
    return take_output(facts, trial, take_trial, error);
}

void facts_done(struct facts *facts) {
    json_decref(facts->config);
    json_decref(facts->database);
    json_decref(facts->partitions);
    json_decref(facts->nodes);
    json_decref(facts->hook);
    free(facts->trial_ending);
    free(facts->federation);
}

bool facts_config_has(const struct facts *facts, const char *key, const char *word) {
    return strcasestr(json_word(facts->config, key), word);
}

bool facts_release_is_from(const struct facts *facts, int year, int month, int patch) {
    const char *text = json_word(facts->config, "SLURM_VERSION");
    const int wanted[] = {year, month, patch};

    for (size_t i = 0; i < ELEMENTS(wanted); i++) {
        char *end;
        long part = strtol(text, &end, 10);

        if (part != wanted[i])
            return part > wanted[i];
        text = end + (*end == '.');
    }
    return true;
}
