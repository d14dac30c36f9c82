#include "client/profctl/otf2/events.h"

#include <errno.h>
#include <inttypes.h>
#include <stdio.h>

#include "client/profctl/otf2/energy.h"
#include "common/base/alloc.h"
#include "common/base/text.h"

/* The files have no checksums, and a damaged time shows as a trace that is far longer than it says.
 * Writers state the length only roughly. */
#define LENGTH_SLACK_S 60
#define MAX_LENGTH_S 1e8

struct player {
    struct archive *archive;
    struct definitions *definitions;
    struct trace_sink sink;
    json_t *facts;
    OTF2_EvtReaderCallbacks *callbacks;
    bool has_mappings;

    const struct location *location;
    json_t *states; /* from a name to its position + 1 */
    struct energy energy;
    double first_s, last_s, longest_s;

    int result; /* of the callback that stopped the library */
    struct error *error;
};

static OTF2_CallbackCode conclude(struct player *player, int result) {
    player->result = result;
    return result < 0 ? OTF2_CALLBACK_INTERRUPT : OTF2_CALLBACK_SUCCESS;
}

static double seconds_at(const struct player *player, OTF2_TimeStamp ticks) {
    const struct definitions *definitions = player->definitions;

    return (double)(int64_t)(ticks - definitions->origin_ticks) / (double)definitions->ticks_per_s;
}

static OTF2_CallbackCode emit(struct player *player, OTF2_TimeStamp ticks,
                              struct trace_event event) {
    if (player->location->rank == NO_RANK)
        return OTF2_CALLBACK_SUCCESS;

    event.time_s = seconds_at(player, ticks);
    event.rank = player->location->rank;
    event.thread = player->location->thread;

    player->first_s = lesser(player->first_s, event.time_s);
    player->last_s = greater(player->last_s, event.time_s);
    if (player->last_s - player->first_s > player->longest_s)
        return conclude(player, error_set(player->error, -EINVAL,
                                          "the events span %g s, far more than the archive states",
                                          player->last_s - player->first_s));
    return conclude(player, player->sink.event(player->sink.context, &event, player->error));
}

static int define_state(struct player *player, OTF2_RegionRef reference, struct region *region) {
    const char *name = definitions_string(player->definitions, region->name);
    char nameless[16];

    snprintf(nameless, sizeof nameless, "#%" PRIu32, reference);
    name = *name ? name : nameless;

    /* EZTrace defines a region once for each process. */
    region->state_number = (int32_t)json_integer_value(json_member(player->states, name));
    if (region->state_number > 0)
        return 0;

    region->state_number = (int32_t)json_object_size(player->states) + 1;
    json_put(player->states, name, json_integer(region->state_number));

    struct trace_definition definition = {
        .is_state = true,
        .role = definitions_role(player->definitions, region),
        .id = 2 * (region->state_number - 1),
        .end_id = 2 * (region->state_number - 1) + 1,
        .name = name,
    };
    return player->sink.define(player->sink.context, &definition, player->error);
}

static OTF2_CallbackCode mark(struct player *player, OTF2_TimeStamp ticks, OTF2_RegionRef reference,
                              bool ends) {
    struct region *region = catalogue_find(&player->definitions->regions, reference);

    if (!region)
        return conclude(player, error_set(player->error, -EINVAL,
                                          "region %" PRIu32 " is not defined", reference));

    int r = region->state_number > 0 ? 0 : define_state(player, reference, region);
    if (r < 0)
        return conclude(player, r);
    return emit(
        player, ticks,
        (struct trace_event){.kind = TRACE_MARK, .id = 2 * (region->state_number - 1) + ends});
}

static OTF2_CallbackCode message(struct player *player, OTF2_TimeStamp ticks,
                                 enum trace_event_kind kind, uint32_t peer,
                                 OTF2_CommRef communicator, uint32_t tag, uint64_t bytes) {
    int32_t rank = player->location->rank;
    struct trace_event event = {.kind = kind, .bytes = (double)bytes};

    /* EZTrace logs transfers with MPI_PROC_NULL, which is negative. */
    if ((int32_t)peer < 0)
        return OTF2_CALLBACK_SUCCESS;

    event.peer = definitions_peer(player->definitions, communicator, rank, peer);
    event.channel = trace_channel(kind, (int32_t)communicator, rank, event.peer, (int32_t)tag);
    return emit(player, ticks, event);
}

/* What every callback is given first. */
#define EVENT                                                                                      \
    UNUSED OTF2_LocationRef location, OTF2_TimeStamp ticks, UNUSED uint64_t position,              \
        void *context, UNUSED OTF2_AttributeList *attributes
#define MESSAGE uint32_t peer, OTF2_CommRef communicator, uint32_t tag, uint64_t bytes

static OTF2_CallbackCode on_enter(EVENT, OTF2_RegionRef region) {
    return mark(context, ticks, region, false);
}

static OTF2_CallbackCode on_leave(EVENT, OTF2_RegionRef region) {
    return mark(context, ticks, region, true);
}

static OTF2_CallbackCode on_send(EVENT, MESSAGE) {
    return message(context, ticks, TRACE_SEND, peer, communicator, tag, bytes);
}

static OTF2_CallbackCode on_isend(EVENT, MESSAGE, UNUSED uint64_t request) {
    return message(context, ticks, TRACE_SEND, peer, communicator, tag, bytes);
}

static OTF2_CallbackCode on_receive(EVENT, MESSAGE) {
    return message(context, ticks, TRACE_RECEIVE, peer, communicator, tag, bytes);
}

static OTF2_CallbackCode on_ireceive(EVENT, MESSAGE, UNUSED uint64_t request) {
    return message(context, ticks, TRACE_RECEIVE, peer, communicator, tag, bytes);
}

static OTF2_CallbackCode on_metric(EVENT, OTF2_MetricRef metric, uint8_t count,
                                   const OTF2_Type *types, const OTF2_MetricValue *values) {
    struct player *player = context;

    energy_add(&player->energy, player->definitions, player->location, seconds_at(player, ticks),
               metric, count, types, values);
    return OTF2_CALLBACK_SUCCESS;
}

/* The remaining callbacks are for the events that may come outside any region. */
static OTF2_CallbackCode present(struct player *player, OTF2_TimeStamp ticks) {
    return emit(player, ticks, (struct trace_event){.kind = TRACE_PRESENCE});
}

static OTF2_CallbackCode on_program_begin(EVENT, OTF2_StringRef name, UNUSED uint32_t count,
                                          UNUSED const OTF2_StringRef *arguments) {
    struct player *player = context;

    if (!json_member(player->facts, "program"))
        json_put_text(player->facts, "program", definitions_string(player->definitions, name));
    return present(player, ticks);
}

static OTF2_CallbackCode on_program_end(EVENT, UNUSED int64_t status) {
    return present(context, ticks);
}

static OTF2_CallbackCode on_thread(EVENT, UNUSED OTF2_CommRef threads, UNUSED uint64_t number) {
    return present(context, ticks);
}

static OTF2_CallbackCode on_team(EVENT, UNUSED OTF2_CommRef team) {
    return present(context, ticks);
}

static OTF2_CallbackCode on_sample(EVENT, UNUSED OTF2_CallingContextRef stack,
                                   UNUSED uint32_t distance,
                                   UNUSED OTF2_InterruptGeneratorRef timer) {
    return present(context, ticks);
}

/* libotf2 itself turns entering and leaving a calling context into entering and leaving a region.
 */
static OTF2_EvtReaderCallbacks *make_callbacks(void) {
    OTF2_EvtReaderCallbacks *callbacks = must(OTF2_EvtReaderCallbacks_New());

    OTF2_EvtReaderCallbacks_SetEnterCallback(callbacks, on_enter);
    OTF2_EvtReaderCallbacks_SetLeaveCallback(callbacks, on_leave);
    OTF2_EvtReaderCallbacks_SetMpiSendCallback(callbacks, on_send);
    OTF2_EvtReaderCallbacks_SetMpiIsendCallback(callbacks, on_isend);
    OTF2_EvtReaderCallbacks_SetMpiRecvCallback(callbacks, on_receive);
    OTF2_EvtReaderCallbacks_SetMpiIrecvCallback(callbacks, on_ireceive);
    OTF2_EvtReaderCallbacks_SetMetricCallback(callbacks, on_metric);
    OTF2_EvtReaderCallbacks_SetProgramBeginCallback(callbacks, on_program_begin);
    OTF2_EvtReaderCallbacks_SetProgramEndCallback(callbacks, on_program_end);
    OTF2_EvtReaderCallbacks_SetThreadBeginCallback(callbacks, on_thread);
    OTF2_EvtReaderCallbacks_SetThreadEndCallback(callbacks, on_thread);
    OTF2_EvtReaderCallbacks_SetThreadTeamBeginCallback(callbacks, on_team);
    OTF2_EvtReaderCallbacks_SetThreadTeamEndCallback(callbacks, on_team);
    OTF2_EvtReaderCallbacks_SetCallingContextSampleCallback(callbacks, on_sample);
    return callbacks;
}

/* libotf2 keeps what these say of the location's own references and clock, and applies it. */
static int read_mappings(struct archive *archive, OTF2_LocationRef location, struct error *error) {
    uint64_t count;

    int r = archive_turn_to_mappings(archive, location, error);
    if (r < 0)
        return r;

    OTF2_DefReader *file = OTF2_Reader_GetDefReader(archive->reader, location);
    if (!file)
        return archive->has_plain_files ? archive_failed(archive, error) : 0;
    if (OTF2_Reader_ReadAllLocalDefinitions(archive->reader, file, &count) != OTF2_SUCCESS)
        return archive_failed(archive, error);
    OTF2_Reader_CloseDefReader(archive->reader, file);
    return 0;
}

static int read_location(struct player *player, OTF2_LocationRef location) {
    struct archive *archive = player->archive;
    struct error *error = player->error;
    uint64_t stated, count = 0;

    int r = player->has_mappings ? read_mappings(archive, location, error) : 0;
    if (r < 0 || (r = archive_turn_to_events(archive, location, &stated, error)) < 0)
        return r;

    OTF2_EvtReader *file = OTF2_Reader_GetEvtReader(archive->reader, location);
    if (!file || OTF2_EvtReader_SetCallbacks(file, player->callbacks, player) != OTF2_SUCCESS)
        return archive_failed(archive, error);

    OTF2_ErrorCode code = OTF2_EvtReader_ReadEvents(file, stated + (stated < UINT64_MAX), &count);
    json_put_figure(player->facts, "events", json_figure(player->facts, "events") + (double)count);
    if (player->result < 0)
        return error_prefix(error, player->result, "%s: ", archive_file(archive));
    if (code != OTF2_SUCCESS)
        return archive_failed(archive, error);
    if (stated < UINT64_MAX && count != stated)
        return error_set(error, -EINVAL,
                         "%s is damaged: it does not have the %" PRIu64 " events that it states",
                         archive_file(archive), stated);

    OTF2_Reader_CloseEvtReader(archive->reader, file);
    energy_finish_location(&player->energy, json_member(player->facts, "energy"));
    return 0;
}

int events_read(struct archive *archive, struct definitions *definitions, enum otf2_scope scope,
                struct trace_sink sink, json_t *facts, struct error *error) {
    const struct catalogue *locations = &definitions->locations;
    double length_s = (double)definitions->length_ticks / (double)definitions->ticks_per_s;
    struct player player = {
        archive,
        definitions,
        sink,
        facts,
        make_callbacks(),
        .states = must(json_object()),
        .first_s = INFINITY,
        .last_s = -INFINITY,
        .longest_s =
            length_s > 0 ? fmin(2 * length_s + LENGTH_SLACK_S, MAX_LENGTH_S) : MAX_LENGTH_S,
        .error = error,
    };
    int r = 0;

    /* A writer gives mappings to all locations or to none, so one that lacks them has lost them. */
    for (size_t i = 0; i < locations->count; i++) {
        const struct location *location = locations->all[i];

        player.has_mappings =
            player.has_mappings || archive_has_file(archive, location->reference, "def");
        if (OTF2_Reader_SelectLocation(archive->reader, location->reference) != OTF2_SUCCESS)
            return archive_failed(archive, error);
    }
    if ((player.has_mappings && OTF2_Reader_OpenDefFiles(archive->reader) != OTF2_SUCCESS &&
         archive->has_plain_files) ||
        OTF2_Reader_OpenEvtFiles(archive->reader) != OTF2_SUCCESS)
        return archive_failed(archive, error);

    for (size_t i = 0; r == 0 && i < locations->count; i++) {
        const struct location *location = player.location = locations->all[i];
        bool is_wanted = location->type != OTF2_LOCATION_TYPE_ACCELERATOR_STREAM ||
                         scope == OTF2_THREADS_AND_STREAMS;

        if (is_wanted &&
            (location->stated_events > 0 || archive_has_file(archive, location->reference, "evt")))
            r = read_location(&player, location->reference);
    }
    return r;
}

static json_t *locations_to_json(const struct definitions *definitions) {
    json_t *array = must(json_array());

    for (size_t i = 0; i < definitions->locations.count; i++) {
        const struct location *location = definitions->locations.all[i];

        if (location->rank != NO_RANK)
            json_push(
                array,
                json_pack("{sisi ss ss? sb}", "rank", location->rank, "thread", location->thread,
                          "name", definitions_string(definitions, location->name), "node",
                          location->node ? definitions_string(definitions, location->node->name)
                                         : NULL,
                          "gpu", location->type == OTF2_LOCATION_TYPE_ACCELERATOR_STREAM));
    }
    return array;
}

json_t *events_begin_facts(const struct archive *archive, const struct definitions *definitions) {
    CLEANUP(buffer_done) struct buffer printable = {0};
    CLEANUP(freep) char *creator = NULL;
    uint8_t version[3] = {0};
    uint64_t id = 0;

    OTF2_Reader_GetVersion(archive->reader, &version[0], &version[1], &version[2]);
    OTF2_Reader_GetTraceId(archive->reader, &id);
    OTF2_Reader_GetCreator(archive->reader, &creator);
    text_escape(&printable, creator ? creator : "");

    return must(
        json_pack("{ss so ss so sn si so? so s[]}", "format", "otf2", "version",
                  json_sprintf("%d.%d.%d", version[0], version[1], version[2]), "creator",
                  buffer_string(&printable), "trace_id", json_sprintf("%016" PRIx64, id), "program",
                  "events", 0, "node_count",
                  definitions->nodes > 0 ? json_integer((json_int_t)definitions->nodes) : NULL,
                  "locations", locations_to_json(definitions), "energy"));
}
