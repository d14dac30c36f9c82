#include "common/store/damage.h"

#include <inttypes.h>
#include <stdio.h>

/* So many fit in one reply. */
#define MOST_LISTED 500

/* The body may be JSON no longer. */
static void find_member(const char *body, const char *opening, char *ret, size_t size) {
    const char *value = strstr(body, opening);
    if (!value)
        return;

    value += strlen(opening);
    size_t length = 0;
    while (value[length] && value[length] != '"')
        length += value[length] == '\\' && value[length + 1] ? 2 : 1;
    (void)snprintf(ret, size, "%.*s", (int)min_size(length, size), value);
}

struct damage damage_changed(const struct log_event *event) {
    struct damage damage = {DAMAGE_CHANGED, event->position, event->position};

    find_member(event->body, "\"task\":\"", damage.task, sizeof damage.task);
    find_member(event->body, "\"id\":\"", damage.id, sizeof damage.id);
    error_format(&damage.error, "event %" PRId64 " (%.32s%s%s%s%s) has been changed",
                 event->position, *event->kind ? event->kind : "of no kind",
                 *damage.task ? ", task " : "", damage.task, *damage.id ? ", id " : "", damage.id);
    return damage;
}

struct damage damage_misplaced(int64_t position) {
    struct damage damage = {DAMAGE_MISPLACED, position, position};

    error_format(&damage.error, "event %" PRId64 " is out of place", position);
    return damage;
}

struct damage damage_missing(int64_t after, int64_t last) {
    struct damage damage = {DAMAGE_MISSING, after == STORE_START ? after : after + 1, last};

    if (damage.first == STORE_START)
        error_format(&damage.error, "the events up to %" PRId64 " are missing", last);
    else if (damage.first == last)
        error_format(&damage.error, "event %" PRId64 " is missing", last);
    else
        error_format(&damage.error, "events %" PRId64 " to %" PRId64 " are missing", damage.first,
                     last);
    return damage;
}

struct damage damage_described(enum damage_kind kind, const struct error *error) {
    return (struct damage){kind, STORE_START, STORE_START, .error = *error};
}

int damage_refuse(struct damage damage, struct error *error) {
    *error = damage.error;
    return STORE_DAMAGED;
}

static double figure_of(int64_t position) {
    return position == STORE_START ? UNKNOWN : (double)position;
}

static void write_damage(struct writer *writer, const struct damage *damage) {
    static const char *const kinds[] = {
        [DAMAGE_CHANGED] = "changed",     [DAMAGE_MISSING] = "missing",
        [DAMAGE_MISPLACED] = "misplaced", [DAMAGE_LOST] = "lost",
        [DAMAGE_FILE] = "file",
    };

    writer_begin_object(writer, NULL);
    writer_string(writer, "kind", kinds[damage->kind]);
    writer_number(writer, "first", figure_of(damage->first));
    writer_number(writer, "last", figure_of(damage->last));
    writer_string(writer, "task", *damage->task ? damage->task : NULL);
    writer_string(writer, "id", *damage->id ? damage->id : NULL);
    writer_string(writer, "message", damage->error.message);
    writer_end_object(writer);
}

void damage_list_add(struct damage_list *list, const struct damage *damage) {
    if (list->count < MOST_LISTED)
        write_damage(&(struct writer){&list->items, list->count++ > 0}, damage);
}

void damage_list_done(struct damage_list *list) {
    buffer_done(&list->items);
}
