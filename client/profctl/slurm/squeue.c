#include "client/profctl/slurm/squeue.h"

#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "client/support/human/units.h"
#include "client/support/slurm/tool.h"
#include "common/base/alloc.h"
#include "common/base/hash.h"

#define AS_NAME(constant, name) name,
static const char *const field_names[] = {SQUEUE_FIELDS(AS_NAME)};

void squeue_done(struct squeue *squeue) {
    buffer_done(&squeue->text);
    free(squeue->jobs);
    intmap_done(&squeue->throttles);
}

/* Users set these to see less, or to see it otherwise. */
static void reset_environment(void) {
    for (char **variable = environ; *variable;)
        if (strncmp(*variable, "SQUEUE_", strlen("SQUEUE_")) == 0 && strchr(*variable, '=')) {
            CLEANUP(freep) char *name = must(strndup(*variable, strcspn(*variable, "=")));

            unsetenv(name);
            variable = environ;
        } else
            variable++;
    setenv("SLURM_TIME_FORMAT", "%s", true);
    setenv("SLURM_BITSTR_LEN", "0", true);
}

static int split(struct squeue *squeue, const char *delimiter, struct error *error) {
    char *rest = buffer_string(&squeue->text);

    while (*(rest += strspn(rest, " \n"))) {
        struct squeue_job job;

        for (enum squeue_field field = 0; field < N_SQUEUE_FIELDS; field++) {
            char *end = strstr(rest, delimiter);
            if (!end)
                return error_set(error, -EIO, "job %zu of squeue's output has no %s",
                                 squeue->count + 1, field_names[field]);

            *end = '\0';
            job.cells[field] = strcmp(rest, "(null)") == 0 ? "" : rest;
            rest = end + strlen(delimiter);
        }
        squeue->jobs = xgrow(squeue->jobs, &squeue->capacity, squeue->count + 1, sizeof job);
        squeue->jobs[squeue->count++] = job;
    }
    return 0;
}

/* Only an array that is listed as one shows its throttle, as in "12_[3-90%4]". */
static int read_throttles(struct squeue *squeue, struct error *error) {
    static const char *const words[] = {
        "squeue", "--local", "--all", "--noheader", "--states=PD", "--Format=JobArrayID:0", NULL,
    };
    CLEANUP(buffer_done) struct buffer text = {0};

    int r = tool_text(words, &text, error);
    for (char *rest = buffer_string(&text), *line; r == 0 && (line = strsep(&rest, "\n"));) {
        const char *id = strsep(&line, "_"), *mark = line ? strchr(line, '%') : NULL;
        uint64_t most = mark ? strtoull(mark + 1, NULL, 10) : 0;

        if (most > 0)
            intmap_put(&squeue->throttles, hash_of_string(id), most);
    }
    return r;
}

int squeue_read(struct squeue *squeue, struct error *error) {
    CLEANUP(buffer_done) struct buffer format = {0};
    char delimiter[16];

    /* Jobs' names can hold anything, so the delimiter must be one that their owners cannot know. */
    snprintf(delimiter, sizeof delimiter, "|%010llx",
             (unsigned long long)(hash_fold(hash_random()) >> 24));
    for (enum squeue_field field = 0; field < N_SQUEUE_FIELDS; field++)
        buffer_printf(&format, "%s%s:0%s", field == 0 ? "--Format=" : ",", field_names[field],
                      delimiter);

    const char *words[] = {"squeue",   "--local",          "--all",
                           "--array",  "--noheader",       "--noconvert",
                           "--sort=i", "--states=PD,R,CF", buffer_string(&format),
                           NULL};
    reset_environment();
    int r = tool_text(words, &squeue->text, error);
    if (r == 0)
        r = split(squeue, delimiter, error);
    return r < 0 ? r : read_throttles(squeue, error);
}

double squeue_number(const struct squeue_job *job, enum squeue_field field) {
    char *end;
    double value = (double)strtoull(job->cells[field], &end, 10);

    return end > job->cells[field] && !*end ? value : UNKNOWN;
}

double squeue_seconds(const struct squeue_job *job, enum squeue_field field) {
    double seconds;

    return units_parse(UNIT_SECONDS, job->cells[field], &SPELLING_OF_COMMAND_LINE, &seconds) == 0
               ? seconds
               : UNKNOWN;
}
