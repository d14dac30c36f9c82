#include "common/wire/unused-requests.h"

#include "common/wire/records.h"

#define HOUR_S 3600
#define GB 1e9

void slack_tally_encode(struct writer *writer, const struct slack_tally *tally) {
    const struct slack_sums *time = &tally->of[QUANTITY_TIME];
    const struct slack_sums *memory = &tally->of[QUANTITY_MEMORY];
    double core_h = time->runs > 0 ? HOUR_S : UNKNOWN;
    double gb_h = memory->runs > 0 ? GB * HOUR_S : UNKNOWN;

    writer_number(writer, "runs", tally->runs);
    writer_number(writer, "timeouts", time->cut_short);
    writer_number(writer, "memory_kills", memory->cut_short);
    writer_number(writer, "requested_core_h", time->requested / core_h);
    writer_number(writer, "unused_core_h", time->unused / core_h);
    writer_number(writer, "requested_gb_h", memory->requested / gb_h);
    writer_number(writer, "unused_gb_h", memory->unused / gb_h);
}

static void encode_tally(struct writer *writer, const struct slack_tally *tally) {
    slack_tally_encode(writer, tally);
    if (tally->runs == 0)
        return;
    writer_begin_object(writer, "latest");
    fields_encode(writer, request_fields, &tally->latest);
    writer_end_object(writer);
}

static void encode_user(struct writer *writer, const char *user, const struct slack_tally *tally) {
    writer_begin_object(writer, NULL);
    writer_string(writer, "user", user);
    encode_tally(writer, tally);
    writer_end_object(writer);
}

void slack_encode(struct writer *writer, const struct slack *slack) {
    encode_tally(writer, &slack->all);
    if (slack->users.count == 0)
        return;

    writer_begin_array(writer, "users");
    INDEX_FOREACH (entry, &slack->users)
        encode_user(writer, entry->name, &CONTAINER_OF(entry, struct user_tally, entry)->tally);
    if (slack->of_no_user.runs > 0)
        encode_user(writer, NULL, &slack->of_no_user);
    writer_end_array(writer);
}
