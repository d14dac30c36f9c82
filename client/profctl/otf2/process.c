/* libotf2 trusts the counts in its files, so damage can make it hang, and it aborts when its own
 * checks fail. So it runs in a child process, which sends what it reads through a pipe. */
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include "client/profctl/otf2/events.h"
#include "common/base/alloc.h"

#define PIPE_BUFFER_BYTES 65536

/* An item is its head and then that many bytes. Texts come with their NUL. */
struct item {
    enum {
        ITEM_EVENT,      /* a struct trace_event */
        ITEM_DEFINITION, /* the name; `value` is the start id and `role` the role */
        ITEM_FILE,       /* the name of the file that is read from now on */
        ITEM_FACTS,      /* as JSON */
        ITEM_END,        /* the error's message; `value` is the result */
    } kind;
    int32_t value;
    enum trace_role role;
    uint32_t length;
};

static FILE *to_parent;

/* The pipe fails only once the parent has lost interest. */
static void put(struct item item, const void *bytes) {
    if (fwrite_unlocked(&item, sizeof item, 1, to_parent) != 1 ||
        fwrite_unlocked(bytes, item.length, 1, to_parent) != 1 ||
        (item.kind >= ITEM_FILE && fflush(to_parent) != 0))
        _exit(EXIT_FAILURE);
}

static void put_text(struct item item, const char *text) {
    item.length = (uint32_t)strlen(text) + 1;
    put(item, text);
}

static void put_file(const char *name) {
    put_text((struct item){ITEM_FILE}, name);
}

static void put_facts(const json_t *facts) {
    CLEANUP(freep) char *text = must(json_dumps(facts, JSON_COMPACT));

    put_text((struct item){ITEM_FACTS}, text);
}

static int put_event(UNUSED void *context, const struct trace_event *event,
                     UNUSED struct error *error) {
    put((struct item){ITEM_EVENT, .length = sizeof *event}, event);
    return 0;
}

static int put_definition(UNUSED void *context, const struct trace_definition *definition,
                          UNUSED struct error *error) {
    put_text((struct item){ITEM_DEFINITION, definition->id, definition->role}, definition->name);
    return 0;
}

static int read_archive(const char *anchor, enum otf2_scope scope, struct error *error) {
    struct archive archive = {.on_file = put_file};
    struct definitions definitions = {0};

    int r = archive_open(&archive, anchor, error);
    if (r < 0 || (r = definitions_read(&definitions, &archive, error)) < 0)
        return r;

    json_auto_t *facts = events_begin_facts(&archive, &definitions);
    put_facts(facts);
    r = events_read(&archive, &definitions, scope,
                    (struct trace_sink){.event = put_event, .define = put_definition}, facts,
                    error);
    put_facts(facts);
    return r;
}

static _Noreturn void be_child(int fd, const char *anchor, enum otf2_scope scope) {
    static char buffer[PIPE_BUFFER_BYTES];
    struct error error = {0};

    /* The parent reports a crash, in the user's terms. */
    setrlimit(RLIMIT_CORE, &(struct rlimit){0});
    dup2(open("/dev/null", O_WRONLY | O_CLOEXEC), STDERR_FILENO);

    to_parent = must(fdopen(fd, "w"));
    setvbuf(to_parent, buffer, _IOFBF, sizeof buffer);

    int r = read_archive(anchor, scope, &error);
    put_text((struct item){ITEM_END, r}, error.message);
    _exit(EXIT_SUCCESS);
}

/* The parentheses avoid a macro of glibc that -Wconversion objects to. */
static bool get(FILE *from_child, struct item *item, struct buffer *bytes) {
    return fread_unlocked(item, sizeof *item, 1, from_child) == 1 &&
           (fread_unlocked)(buffer_reserve(bytes, item->length), item->length, 1, from_child) == 1;
}

static int take_items(FILE *from_child, struct trace_sink sink, json_t **facts,
                      struct error *error) {
    CLEANUP(buffer_done) struct buffer bytes = {0};
    CLEANUP(freep) char *file = xstrdup("the archive");
    struct item item;
    int r = 0;

    while (r == 0 && get(from_child, &item, &bytes))
        switch (item.kind) {
        case ITEM_EVENT:
            r = sink.event(sink.context, (const void *)bytes.data, error);
            break;
        case ITEM_DEFINITION:
            r = sink.define(
                sink.context,
                &(struct trace_definition){true, item.role, item.value, item.value + 1, bytes.data},
                error);
            break;
        case ITEM_FILE:
            free(file);
            file = xstrdup(bytes.data);
            break;
        case ITEM_FACTS:
            json_decref(*facts);
            *facts = must(json_loads(bytes.data, 0, NULL));
            break;
        case ITEM_END:
            return item.value < 0 ? error_set(error, item.value, "%s", bytes.data) : 0;
        }

    if (r == -EINVAL)
        return error_prefix(error, r, "%s: ", file);
    return r < 0 ? r
                 : error_set(error, -EINVAL, "%s is damaged: libotf2 crashed or hung on it", file);
}

int otf2_play(const char *anchor, enum otf2_scope scope, struct trace_sink sink, json_t **ret_facts,
              struct error *error) {
    static char buffer[PIPE_BUFFER_BYTES];
    struct trace_header header = {TRACE_OTF2, .rank = NO_RANK};
    int ends[2];

    int r = sink.begin(sink.context, &header, error);
    if (r < 0)
        return r;
    if (pipe2(ends, O_CLOEXEC) < 0)
        return error_set(error, -EIO, "cannot make a pipe: %s", strerror(errno));

    pid_t child = fork();
    if (child == 0) {
        close(ends[0]);
        be_child(ends[1], anchor, scope);
    }
    if (child < 0)
        r = error_set(error, -EIO, "cannot start a process: %s", strerror(errno));
    close(ends[1]);

    FILE *from_child = must(fdopen(ends[0], "r"));
    setvbuf(from_child, buffer, _IOFBF, sizeof buffer);
    if (r == 0)
        r = take_items(from_child, sink, ret_facts, error);

    /* This ends a child that has more to say. */
    fclose(from_child);
    if (child > 0)
        waitpid(child, NULL, 0);
    return r;
}
