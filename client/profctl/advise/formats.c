#include "client/profctl/advise/formats.h"

#include <inttypes.h>
#include <stdlib.h>
#include <wctype.h>

#include "client/profctl/report/scheduler-options.h"
#include "common/base/alloc.h"
#include "common/base/text.h"

#define HEADING "Limits from 'profctl advise'. They hold for inputs like those that have run."
#define WORD_CHARACTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_"

/* Nextflow's MB is a MiB, and Snakemake gives mem_mb to Slurm, which takes it for MiB. */
static double mebibytes(const json_t *task) {
    return ceil(json_figure(task, "limit_bytes") / MIB);
}

static double minutes(const json_t *task) {
    return ceil(json_figure(task, "limit_s") / 60);
}

static bool is_letter_digit_or(uint32_t character, const char *others) {
    return iswalnum(character) || (character < 0x80 && strchr(others, (int)character));
}

static void write_sbatch(const json_t *tasks, struct buffer *out) {
    json_t *task;
    size_t i;

    json_array_foreach (tasks, i, task) {
        CLEANUP(freep)
        char *options =
            sbatch_limits(json_figure(task, "limit_s"), json_figure(task, "limit_bytes"));

        buffer_append_string(out, i > 0 ? "\n# task: " : "# task: ");
        text_escape(out, json_word(task, "name"));
        buffer_printf(out, "\n#SBATCH %s\n", options);
    }
}

/* A selector is a Java regular expression inside a Groovy string, which Nextflow trims and negates
 * by a leading "!". A character's code means only that character to all three. */
static void write_selector(const char *name, struct buffer *out) {
    /* Slurm knows the process A:B as the job nf-A_B. */
    bool is_slurms =
        strncmp(name, "nf-", 3) == 0 && name[3] && !name[3 + strspn(name + 3, WORD_CHARACTERS)];
    uint32_t character;

    name += is_slurms ? 3 : 0;
    for (size_t length; *name && (length = text_decode(name, &character)) > 0; name += length)
        if (is_slurms && character == '_')
            buffer_append_string(out, "[_:]");
        else if (is_letter_digit_or(character, "_:-"))
            buffer_append(out, name, length);
        else if (character < 0x100)
            buffer_printf(out, "\\\\x%02" PRIx32, character);
        else
            buffer_printf(out, "\\\\x{%" PRIx32 "}", character);
}

/* No name goes into a comment, where Groovy would take \u000a for the end of the line. */
static void write_nextflow(const json_t *tasks, struct buffer *out) {
    json_t *task;
    size_t i;

    buffer_append_string(out, "// " HEADING "\n"
                              "// They grow with each attempt, if the process has errorStrategy "
                              "'retry'.\n"
                              "process {\n");
    json_array_foreach (tasks, i, task) {
        buffer_append_string(out, "    withName: '");
        write_selector(json_word(task, "name"), out);
        buffer_append_string(out, "' {\n");
        if (known(mebibytes(task)))
            buffer_printf(out, "        memory = { %.0f.MB * task.attempt }\n", mebibytes(task));
        if (known(minutes(task)))
            buffer_printf(out, "        time = { %.0f.min * task.attempt }\n", minutes(task));
        buffer_append_string(out, "    }\n");
    }
    buffer_append_string(out, "}\n");
}

/* Snakemake has no quoting for RULE:RESOURCE=VALUE, and passes it on in its jobs' shell commands.
 */
static const char *refusal_of_snakemake(const char *name) {
    uint32_t character = 0;
    bool fits = *name != '-';

    for (size_t length; fits && *name; name += length)
        fits = (length = text_decode(name, &character)) > 0 && is_letter_digit_or(character, "_.-");
    return fits ? NULL : "set-resources cannot name such a rule; for WORKFLOW:RULE, give --prefix";
}

/* As a list, since Snakemake 7 reads no mapping there. */
static void write_set_resources(const json_t *tasks, const char *growth, struct buffer *out) {
    json_t *task;
    size_t i;

    buffer_append_string(out, "set-resources:\n");
    json_array_foreach (tasks, i, task) {
        const char *name = json_word(task, "name");

        if (known(mebibytes(task)))
            buffer_printf(out, "  - \"%s:mem_mb=%.0f%s\"\n", name, mebibytes(task), growth);
        if (known(minutes(task)))
            buffer_printf(out, "  - \"%s:runtime=%.0f%s\"\n", name, minutes(task), growth);
    }
}

/* Snakemake 7 would hand an expression to the cluster as text. */
static void write_snakemake(const json_t *tasks, struct buffer *out) {
    buffer_append_string(out, "# " HEADING "\n"
                              "# They are the same for each attempt. For Snakemake 8 and later, "
                              "--format snakemake8 lets them grow.\n");
    write_set_resources(tasks, "", out);
}

static void write_snakemake8(const json_t *tasks, struct buffer *out) {
    buffer_append_string(out, "# " HEADING "\n"
                              "# They grow with each attempt, if Snakemake has --retries.\n");
    write_set_resources(tasks, "*attempt", out);
}

const struct advice_format advice_formats[N_ADVICE_FORMATS] = {
    {"sbatch", .write = write_sbatch},
    {"nextflow", true, .write = write_nextflow},
    {"snakemake", true, refusal_of_snakemake, write_snakemake},
    {"snakemake8", true, refusal_of_snakemake, write_snakemake8},
};
