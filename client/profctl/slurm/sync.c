#include "client/profctl/slurm/sync.h"

#include <stdlib.h>
#include <sys/random.h>
#include <time.h>
#include <unistd.h>

#include "client/support/human/format.h"
#include "client/support/slurm/resources.h"
#include "client/support/slurm/tool.h"
#include "common/base/alloc.h"
#include "common/base/hash.h"

/* Each becomes a term of one query to Slurm's database. */
#define JOBS_IN_A_QUERY 500
#define RANDOM_DELIMITER_BYTES 16

int sync_nodes(struct delivery *delivery, struct error *error) {
    static const char *const words[] = {"scontrol", "--local", "--all", "show", "node", NULL};
    int fd = tool_output(words, error);
    int r = fd < 0 ? fd : delivery_read(delivery, "scontrol", fd, error);

    return r < 0 ? r : delivery_finish(delivery, error);
}

static struct shown time_option(const char *option, double at) {
    struct shown word;
    struct tm parts;
    size_t length = (size_t)(stpcpy(word.text, option) - word.text);

    strftime(word.text + length, sizeof word.text - length, "%Y-%m-%dT%H:%M:%S",
             gmtime_r(&(time_t){(time_t)at}, &parts));
    return word;
}

/* Users choose their jobs' names, and one that held a known delimiter could pass for whole rows of
 * somebody else's. The first byte is not repeated, so no text can run into the delimiter. */
static struct shown delimiter_option(void) {
    static const char marks[] = "!#&*+/:;<=>?@^|~";
    struct shown word = {"--delimiter=\x1f"};
    unsigned char random[RANDOM_DELIMITER_BYTES];
    char *end = word.text + strlen(word.text);

    must(getrandom(random, sizeof random, 0) == sizeof random ? random : NULL);
    for (size_t i = 0; i < sizeof random; i++)
        *end++ = marks[random[i] % strlen(marks)];
    return word;
}

/* A window may hold only a job's later attempt, whose number depends on the earlier ones. Asking by
 * id gives them all. */
static int fetch_jobs(struct delivery *delivery, struct buffer *ids, struct error *error) {
    static const char format[] = "--format=" SACCT_FORMAT;
    struct shown delimiter = delimiter_option();
    const char *words[] = {
        "sacct",        "--local", "--allusers", "--duplicates",     "--parsable", "--noconvert",
        delimiter.text, format,    "--jobs",     buffer_string(ids), NULL,
    };

    int fd = tool_output(words, error);
    ids->length = 0;
    return fd < 0 ? fd : delivery_read(delivery, "sacct", fd, error);
}

static int list_jobs(const struct window *window, struct error *error) {
    static const char format[] = "--format=JobIDRaw,Start,End,AllocTRES";
    /* Releases differ in whether a window includes its ends. */
    struct shown from = time_option("--starttime=", fmax(window->from - 1, 1));
    struct shown until = time_option("--endtime=", window->until + 1);
    const char *words[] = {
        "sacct",         "--local",     "--allusers", "--duplicates",
        "--allocations", "--parsable2", "--noheader", from.text,
        until.text,      format,        NULL,
    };

    return tool_output(words, error);
}

static bool is_in_window(const struct window *window, double ended_at) {
    return ended_at >= window->from && ended_at < window->until;
}

static double take_number(char **cells) {
    const char *cell = strsep(cells, "|");
    double number = cell ? (double)strtoul(cell, NULL, 10) : 0;

    return number > 0 ? number : UNKNOWN;
}

/* Returns whether the job of that line of the listing ended in the window. */
static bool note_job(struct window *window, const char *line) {
    CLEANUP(freep) char *copy = xstrdup(line);
    char *cells = copy;

    strsep(&cells, "|");
    double started_at = take_number(&cells), ended_at = take_number(&cells);
    if (cells && tres_gpus(cells) > 0)
        window->first_gpu_start = fmin(window->first_gpu_start, started_at);
    if (!is_in_window(window, ended_at))
        return false;
    window->latest_end = fmax(window->latest_end, ended_at);
    return true;
}

struct selection {
    struct window *window;
    struct delivery_counts *counts;
};

/* Sending a run again would bring its task back if that has been forgotten since. One that has
 * changed, as when a step's record came late, must go again. */
static bool wants_run(void *context, const struct row *row) {
    struct selection *selection = context;
    struct window *window = selection->window;

    if (!is_in_window(window, row->ended_at))
        return false;

    CLEANUP(freep) char *text = must(json_dumps(row->record, JSON_COMPACT | JSON_SORT_KEYS));
    struct hash hash = HASH_INIT;
    char digest[HASH_HEX_SIZE];

    hash_add_string(&hash, text);
    hash_to_hex(hash, digest);
    if (json_member(window->sent, digest) && !window->sends_again) {
        selection->counts->duplicates++;
        return false;
    }
    json_put_figure(window->sent, digest, row->ended_at);
    return true;
}

int sync_jobs(struct channel *channel, const struct import_settings *given,
              struct delivery_counts *counts, struct window *window, struct error *error) {
    struct import_settings settings = *given;
    struct selection selection = {window, counts};
    CLEANUP(delivery_done)
    struct delivery delivery = {channel,
                                &settings,
                                counts,
                                {wants_run, &selection},
                                .node_cpus = json_incref(window->node_cpus)};
    CLEANUP(buffer_done) struct buffer ids = {0};
    CLEANUP(intmap_done) struct intmap listed = {0};
    int r = 0;

    /* For sacct: a local time is ambiguous when the clocks go back. */
    setenv("TZ", "UTC0", true);
    setenv("SLURM_TIME_FORMAT", "%s", true);

    CLEANUP(source_done) struct source listing = {.fd = list_jobs(window, error)};
    if (listing.fd < 0)
        return listing.fd;

    for (const struct line *line; r == 0 && (line = source_peek(&listing, 0));
         source_skip(&listing, 1)) {
        if (!line->text)
            continue;

        unsigned long id = strtoul(line->text, NULL, 10);
        bool has_ended = note_job(window, line->text);
        settings.first_gpu_start = window->first_gpu_start;
        if (!has_ended || intmap_get(&listed, id))
            continue;
        intmap_put(&listed, id, 1);
        buffer_printf(&ids, "%s%lu", ids.length > 0 ? "," : "", id);
        if (listed.count % JOBS_IN_A_QUERY == 0)
            r = fetch_jobs(&delivery, &ids, error);
    }
    close(listing.fd);

    if (r == 0 && ids.length > 0)
        r = fetch_jobs(&delivery, &ids, error);
    return r < 0 ? r : delivery_finish(&delivery, error);
}
