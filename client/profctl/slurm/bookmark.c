#include "client/profctl/slurm/bookmark.h"

#include <errno.h>
#include <libgen.h>
#include <stdio.h>
#include <sys/stat.h>

#include "client/profctl/import/derived.h"
#include "common/base/alloc.h"
#include "common/base/buffer.h"
#include "common/wire/json.h"

#define FORMAT 1
#define DAY_S 86400
/* One for each day of jobs. An older backup gets a first sync. */
#define MAX_MARKS 100

void bookmark_done(struct bookmark *bookmark) {
    json_decref(bookmark->sent);
    json_decref(bookmark->marks);
}

/* A page that starts with the store's own event of that number, if it still has it. */
static int ask_for_event(struct invocation *invocation, double seq, json_t **ret) {
    json_auto_t *question =
        must(json_pack("{sbsfsi}", "own", true, "after_seq", fmax(seq - 1, 0), "limit", 1));

    return command_call(invocation, "events", question, ret);
}

static double time_of_event(const json_t *page, double seq) {
    const json_t *event = json_array_get(json_member(page, "events"), 0);

    return json_figure(event, "seq") == seq ? json_figure(event, "at") : UNKNOWN;
}

/* What stands before the dash in an edition changes only when the daemon starts. */
static bool is_same_start(const char *edition, const char *other) {
    return strncmp(edition, other, strcspn(edition, "-") + 1) == 0;
}

/* A store that was restored has been restarted, and it lacks the mark's event or has given its
 * number to a later one. An event that was retired or erased has no time to compare. */
static int check_mark(struct invocation *invocation, const json_t *mark, bool *ret_holds) {
    double seq = known_or(json_figure(mark, "seq"), 0);
    json_auto_t *page = NULL;

    int r = ask_for_event(invocation, seq, &page);
    if (r == 0)
        *ret_holds = is_same_start(json_word(page, "edition"), json_word(mark, "edition")) ||
                     (json_figure(page, "last_seq") >= seq &&
                      !islessgreater(time_of_event(page, seq), json_figure(mark, "at")));
    return r;
}

int bookmark_load(struct bookmark *bookmark, struct invocation *invocation) {
    json_auto_t *file = json_load_file(bookmark->path, 0, NULL);
    bool is_ours = json_figure(file, "format") == FORMAT &&
                   strcmp(json_word(file, "store_origin"), bookmark->store_origin) == 0;
    const json_t *saved = is_ours ? file : NULL;

    bookmark->reached = json_figure(saved, "reached");
    bookmark->first_gpu_start = json_figure(saved, "first_gpu_start");
    bookmark->sent = must(json_object());
    bookmark->marks = must(json_array());
    json_object_update(bookmark->sent, json_member(saved, "sent"));
    json_array_extend(bookmark->marks, json_member(saved, "marks"));

    for (size_t count = json_array_size(bookmark->marks); count > 0; count--) {
        bool holds = false;

        int r = check_mark(invocation, json_array_get(bookmark->marks, count - 1), &holds);
        if (r < 0 || holds)
            return r;
        json_array_remove(bookmark->marks, count - 1);
        json_object_clear(bookmark->sent);
        bookmark->reached = count > 1
                                ? json_figure(json_array_get(bookmark->marks, count - 2), "reached")
                                : UNKNOWN;
    }
    return 0;
}

static bool is_of_day(const json_t *mark, double time) {
    return floor(json_figure(mark, "reached") / DAY_S) == floor(time / DAY_S);
}

/* Keeps the first mark of each day, and the latest. */
static int add_mark(struct bookmark *bookmark, struct invocation *invocation) {
    json_auto_t *head = NULL, *page = NULL;
    size_t count = json_array_size(bookmark->marks);

    int r = ask_for_event(invocation, 0, &head);
    double seq = known_or(json_figure(head, "last_seq"), 0);
    if (r < 0 || (r = ask_for_event(invocation, seq, &page)) < 0)
        return r;

    json_t *mark = must(json_pack("{sfsfss}", "reached", bookmark->reached, "seq", seq, "edition",
                                  json_word(page, "edition")));
    record_offer_figure(mark, "at", time_of_event(page, seq));
    if (count > 1 && is_of_day(json_array_get(bookmark->marks, count - 2),
                               json_figure(json_array_get(bookmark->marks, count - 1), "reached")))
        json_array_remove(bookmark->marks, count - 1);
    json_push(bookmark->marks, mark);
    if (json_array_size(bookmark->marks) > MAX_MARKS)
        json_array_remove(bookmark->marks, 0);
    return 0;
}

static int write_file(const json_t *saved, const char *path, struct error *error) {
    CLEANUP(freep) char *copy = xstrdup(path);
    CLEANUP(buffer_done) struct buffer draft = {0};

    mkdir(dirname(copy), 0755);
    buffer_printf(&draft, "%s.new", path);
    if (json_dump_file(saved, buffer_string(&draft), 0) < 0 || rename(draft.data, path) < 0)
        return error_set(error, -EIO, "cannot write %s: %s; --state names another file", path,
                         strerror(errno));
    return 0;
}

int bookmark_save(struct bookmark *bookmark, double overlap_s, struct invocation *invocation) {
    const char *digest;
    json_t *ended_at;
    void *next;

    json_object_foreach_safe(bookmark->sent, next, digest,
                             ended_at) if (json_number_value(ended_at) <
                                           floor(bookmark->reached - overlap_s))
        json_object_del(bookmark->sent, digest);

    int r = add_mark(bookmark, invocation);
    if (r < 0)
        return r;

    json_auto_t *saved = must(json_pack("{sisssfsOsO}", "format", FORMAT, "store_origin",
                                        bookmark->store_origin, "reached", bookmark->reached,
                                        "marks", bookmark->marks, "sent", bookmark->sent));
    record_offer_figure(saved, "first_gpu_start", bookmark->first_gpu_start);
    return write_file(saved, bookmark->path, &invocation->error);
}
