#include "client/profctl/otf2/definitions.h"

#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <strings.h>

#include "common/base/alloc.h"
#include "common/base/text.h"
#include "common/trace/timelines.h"

#define MPI_PREFIX "MPI_"
/* A damaged tree may have a cycle. */
#define MAX_TREE_DEPTH 32

/* Copies the head of a definition, and the array that it ends in. */
static void *copy_of(const void *head, size_t head_bytes, const void *tail, size_t tail_bytes) {
    /* The padding after a head may overlap its array. */
    char *copy = xcalloc(1, head_bytes + tail_bytes + sizeof(max_align_t));

    memcpy(copy, head, head_bytes);
    if (tail_bytes > 0)
        memcpy(copy + head_bytes, tail, tail_bytes);
    return copy;
}

static OTF2_CallbackCode add(struct catalogue *catalogue, uint64_t reference, void *definition) {
    if (catalogue_find(catalogue, reference)) {
        free(definition);
        return OTF2_CALLBACK_SUCCESS;
    }

    catalogue->all =
        xgrow(catalogue->all, &catalogue->capacity, catalogue->count + 1, sizeof(void *));
    catalogue->all[catalogue->count++] = definition;
    intmap_put(&catalogue->by_reference, reference, catalogue->count);
    return OTF2_CALLBACK_SUCCESS;
}

#define ADD(context, catalogue, reference, definition)                                             \
    add(&((struct definitions *)(context))->catalogue, reference,                                  \
        copy_of(&(definition), sizeof(definition), NULL, 0))

static OTF2_CallbackCode on_clock(void *context, uint64_t ticks_per_s, uint64_t origin,
                                  uint64_t length, UNUSED uint64_t date) {
    struct definitions *definitions = context;

    definitions->ticks_per_s = ticks_per_s;
    definitions->origin_ticks = origin;
    definitions->length_ticks = length;
    return OTF2_CALLBACK_SUCCESS;
}

static OTF2_CallbackCode on_string(void *context, OTF2_StringRef self, const char *bytes) {
    CLEANUP(buffer_done) struct buffer text = {0};

    text_escape(&text, bytes);
    return add(&((struct definitions *)context)->strings, self, xstrdup(buffer_string(&text)));
}

static OTF2_CallbackCode on_tree_node(void *context, OTF2_SystemTreeNodeRef self,
                                      OTF2_StringRef name, OTF2_StringRef class,
                                      OTF2_SystemTreeNodeRef parent) {
    struct tree_node node = {name, class, parent};

    return ADD(context, tree, self, node);
}

static OTF2_CallbackCode on_domain(void *context, OTF2_SystemTreeNodeRef node,
                                   OTF2_SystemTreeDomain domain) {
    if (domain == OTF2_SYSTEM_TREE_DOMAIN_SHARED_MEMORY)
        intmap_put(&((struct definitions *)context)->shared_memory, node, true);
    return OTF2_CALLBACK_SUCCESS;
}

static OTF2_CallbackCode on_location_group(void *context, OTF2_LocationGroupRef self,
                                           UNUSED OTF2_StringRef name, OTF2_LocationGroupType type,
                                           OTF2_SystemTreeNodeRef parent,
                                           OTF2_LocationGroupRef creator) {
    struct location_group group = {parent, creator, type != OTF2_LOCATION_GROUP_TYPE_ACCELERATOR,
                                   NO_RANK};

    return ADD(context, location_groups, self, group);
}

static OTF2_CallbackCode on_location(void *context, OTF2_LocationRef self, OTF2_StringRef name,
                                     OTF2_LocationType type, uint64_t events,
                                     OTF2_LocationGroupRef group) {
    struct location location = {self, name, type, group, events, NO_RANK, NO_RANK};

    if (type != OTF2_LOCATION_TYPE_ACCELERATOR_STREAM && type != OTF2_LOCATION_TYPE_METRIC)
        location.type = OTF2_LOCATION_TYPE_CPU_THREAD;
    return ADD(context, locations, self, location);
}

static OTF2_CallbackCode on_region(void *context, OTF2_RegionRef self, OTF2_StringRef name,
                                   UNUSED OTF2_StringRef symbol, UNUSED OTF2_StringRef description,
                                   OTF2_RegionRole role, OTF2_Paradigm paradigm,
                                   UNUSED OTF2_RegionFlag flags, UNUSED OTF2_StringRef file,
                                   UNUSED uint32_t first_line, UNUSED uint32_t last_line) {
    struct region region = {name, role, paradigm};

    ((struct definitions *)context)->has_mpi_paradigm |= paradigm == OTF2_PARADIGM_MPI;
    return ADD(context, regions, self, region);
}

static OTF2_CallbackCode on_group(void *context, OTF2_GroupRef self, UNUSED OTF2_StringRef name,
                                  OTF2_GroupType type, OTF2_Paradigm paradigm, OTF2_GroupFlag flags,
                                  uint32_t count, const uint64_t *members) {
    struct definitions *definitions = context;
    struct group head = {type, flags & OTF2_GROUP_FLAG_GLOBAL_MEMBERS, count};

    if (paradigm != OTF2_PARADIGM_MPI ||
        (type == OTF2_GROUP_TYPE_COMM_LOCATIONS && definitions->world))
        return OTF2_CALLBACK_SUCCESS;

    struct group *group =
        copy_of(&head, offsetof(struct group, members), members, count * sizeof *members);
    if (type == OTF2_GROUP_TYPE_COMM_LOCATIONS) {
        definitions->world = group;
        group->has_world_ranks = true;
    }
    return add(&definitions->groups, self, group);
}

static OTF2_CallbackCode on_intercommunicator(void *context, OTF2_CommRef self,
                                              UNUSED OTF2_StringRef name, OTF2_GroupRef one,
                                              OTF2_GroupRef other, UNUSED OTF2_CommRef parent,
                                              UNUSED OTF2_CommFlag flags) {
    struct communicator communicator = {{one, other}, NO_RANK, one};

    return ADD(context, communicators, self, communicator);
}

static OTF2_CallbackCode on_communicator(void *context, OTF2_CommRef self, OTF2_StringRef name,
                                         OTF2_GroupRef group, OTF2_CommRef parent,
                                         OTF2_CommFlag flags) {
    return on_intercommunicator(context, self, name, group, group, parent, flags);
}

static OTF2_CallbackCode on_metric_member(void *context, OTF2_MetricMemberRef self,
                                          OTF2_StringRef name, UNUSED OTF2_StringRef description,
                                          UNUSED OTF2_MetricType type, OTF2_MetricMode mode,
                                          UNUSED OTF2_Type value_type, OTF2_Base base,
                                          int64_t exponent, OTF2_StringRef unit) {
    struct metric_member member = {name, unit, mode,
                                   pow(base == OTF2_BASE_BINARY ? 2 : 10, (double)exponent)};

    return ADD(context, metric_members, self, member);
}

static OTF2_CallbackCode on_metric_class(void *context, OTF2_MetricRef self, uint8_t count,
                                         const OTF2_MetricMemberRef *members,
                                         UNUSED OTF2_MetricOccurrence occurrence,
                                         UNUSED OTF2_RecorderKind recorder) {
    struct metric head = {self, OTF2_UNDEFINED_SYSTEM_TREE_NODE, count};

    return add(&((struct definitions *)context)->metrics, self,
               copy_of(&head, offsetof(struct metric, members), members, count * sizeof *members));
}

static OTF2_CallbackCode on_metric_instance(void *context, OTF2_MetricRef self,
                                            OTF2_MetricRef class, UNUSED OTF2_LocationRef recorder,
                                            OTF2_MetricScope kind, uint64_t scope) {
    struct metric metric = {class, kind == OTF2_SCOPE_SYSTEM_TREE_NODE
                                       ? (OTF2_SystemTreeNodeRef)scope
                                       : OTF2_UNDEFINED_SYSTEM_TREE_NODE};

    return ADD(context, metrics, self, metric);
}

static OTF2_GlobalDefReaderCallbacks *make_callbacks(void) {
    OTF2_GlobalDefReaderCallbacks *callbacks = must(OTF2_GlobalDefReaderCallbacks_New());

    OTF2_GlobalDefReaderCallbacks_SetClockPropertiesCallback(callbacks, on_clock);
    OTF2_GlobalDefReaderCallbacks_SetStringCallback(callbacks, on_string);
    OTF2_GlobalDefReaderCallbacks_SetSystemTreeNodeCallback(callbacks, on_tree_node);
    OTF2_GlobalDefReaderCallbacks_SetSystemTreeNodeDomainCallback(callbacks, on_domain);
    OTF2_GlobalDefReaderCallbacks_SetLocationGroupCallback(callbacks, on_location_group);
    OTF2_GlobalDefReaderCallbacks_SetLocationCallback(callbacks, on_location);
    OTF2_GlobalDefReaderCallbacks_SetRegionCallback(callbacks, on_region);
    OTF2_GlobalDefReaderCallbacks_SetGroupCallback(callbacks, on_group);
    OTF2_GlobalDefReaderCallbacks_SetCommCallback(callbacks, on_communicator);
    OTF2_GlobalDefReaderCallbacks_SetInterCommCallback(callbacks, on_intercommunicator);
    OTF2_GlobalDefReaderCallbacks_SetMetricMemberCallback(callbacks, on_metric_member);
    OTF2_GlobalDefReaderCallbacks_SetMetricClassCallback(callbacks, on_metric_class);
    OTF2_GlobalDefReaderCallbacks_SetMetricInstanceCallback(callbacks, on_metric_instance);
    return callbacks;
}

const char *definitions_string(const struct definitions *definitions, OTF2_StringRef reference) {
    const char *text = catalogue_find(&definitions->strings, reference);

    return text ? text : "";
}

enum trace_role definitions_role(const struct definitions *definitions,
                                 const struct region *region) {
    const char *name = definitions_string(definitions, region->name);

    /* EZTrace gives every region the user's paradigm, and Fortran's calls are in lower case. */
    if (region->paradigm == OTF2_PARADIGM_MPI ||
        (!definitions->has_mpi_paradigm && region->paradigm != OTF2_PARADIGM_COMPILER &&
         strncasecmp(name, MPI_PREFIX, strlen(MPI_PREFIX)) == 0))
        return TRACE_ROLE_MPI;
    if (region->paradigm == OTF2_PARADIGM_MEASUREMENT_SYSTEM ||
        region->role == OTF2_REGION_ROLE_ARTIFICIAL)
        return TRACE_ROLE_LOGGER;
    return region->paradigm == OTF2_PARADIGM_USER ? TRACE_ROLE_MARKED : TRACE_ROLE_UNSTATED;
}

struct tree_node *definitions_node(const struct definitions *definitions,
                                   OTF2_SystemTreeNodeRef part) {
    struct tree_node *node;

    for (int i = 0; i < MAX_TREE_DEPTH && (node = catalogue_find(&definitions->tree, part)); i++) {
        if (intmap_get(&definitions->shared_memory, part) ||
            strcasecmp(definitions_string(definitions, node->class), "node") == 0)
            return node;
        part = node->parent;
    }
    return NULL;
}

static bool has_member(const struct group *group, int32_t rank) {
    for (uint32_t i = 0; group && i < group->count; i++)
        if (group->members[i] == (uint64_t)rank)
            return true;
    return false;
}

int32_t definitions_peer(struct definitions *definitions, OTF2_CommRef reference, int32_t rank,
                         uint32_t peer) {
    struct communicator *communicator = catalogue_find(&definitions->communicators, reference);

    if (!communicator)
        return NO_RANK;
    if (communicator->groups[0] != communicator->groups[1] && communicator->known_rank != rank) {
        const struct group *first = catalogue_find(&definitions->groups, communicator->groups[0]);

        communicator->remote = communicator->groups[has_member(first, rank)];
        communicator->known_rank = rank;
    }

    const struct group *group = catalogue_find(&definitions->groups, communicator->remote);
    if (!group)
        return NO_RANK;
    if (group->type == OTF2_GROUP_TYPE_COMM_SELF)
        return rank;
    if (group->has_world_ranks)
        return (int32_t)peer;
    return peer < group->count ? (int32_t)group->members[peer] : NO_RANK;
}

/* A GPU's context belongs to the process that made it. */
static struct location_group *process_of(const struct definitions *definitions,
                                         const struct location *location) {
    struct location_group *group = catalogue_find(&definitions->location_groups, location->group);
    struct location_group *creator =
        group && !group->is_process ? catalogue_find(&definitions->location_groups, group->creator)
                                    : NULL;

    return creator ? creator : group;
}

/* Returns how many ranks MPI has. */
static int32_t number_mpi_ranks(const struct definitions *definitions) {
    const struct group *world = definitions->world;

    for (uint32_t rank = 0; world && rank < world->count; rank++) {
        const struct location *location =
            catalogue_find(&definitions->locations, world->members[rank]);
        struct location_group *process = location ? process_of(definitions, location) : NULL;

        if (process && process->rank == NO_RANK)
            process->rank = (int32_t)rank;
    }
    return world ? (int32_t)world->count : 0;
}

/* Processes that are no MPI rank are numbered after those that are. */
static int number_locations(struct definitions *definitions, OTF2_LocationType type, int32_t *ranks,
                            struct error *error) {
    for (size_t i = 0; i < definitions->locations.count; i++) {
        struct location *location = definitions->locations.all[i];
        struct location_group *process = process_of(definitions, location);

        location->node = process ? definitions_node(definitions, process->parent) : NULL;
        if (location->type != type)
            continue;
        if (!process)
            return error_set(error, -EINVAL, "location %" PRIu64 " belongs to no process",
                             location->reference);

        if (process->rank == NO_RANK)
            process->rank = (*ranks)++;
        location->rank = process->rank;
        location->thread = process->threads++;
    }
    return 0;
}

static size_t count_nodes(const struct definitions *definitions) {
    size_t count = 0;

    for (size_t i = 0; i < definitions->location_groups.count; i++) {
        const struct location_group *group = definitions->location_groups.all[i];
        struct tree_node *node = definitions_node(definitions, group->parent);

        if (!group->is_process || group->threads == 0)
            continue;
        if (!node)
            return 0;
        count += !node->has_process;
        node->has_process = true;
    }
    return count;
}

static int read_file(struct definitions *definitions, struct archive *archive,
                     struct error *error) {
    uint64_t stated = 0, count = 0;

    int r = archive_turn_to_definitions(archive, error);
    if (r < 0)
        return r;

    OTF2_GlobalDefReader *file = OTF2_Reader_GetGlobalDefReader(archive->reader);
    if (!file ||
        OTF2_Reader_GetNumberOfGlobalDefinitions(archive->reader, &stated) != OTF2_SUCCESS ||
        OTF2_GlobalDefReader_SetCallbacks(file, make_callbacks(), definitions) != OTF2_SUCCESS ||
        OTF2_GlobalDefReader_ReadDefinitions(file, stated + 1, &count) != OTF2_SUCCESS)
        return archive_failed(archive, error);
    OTF2_Reader_CloseGlobalDefReader(archive->reader, file);

    if (count != stated)
        return error_set(error, -EINVAL,
                         "%s does not have the %" PRIu64 " definitions that the anchor file states",
                         archive_file(archive), stated);
    return 0;
}

int definitions_read(struct definitions *definitions, struct archive *archive,
                     struct error *error) {
    int r = read_file(definitions, archive, error);
    if (r < 0)
        return r;

    if (definitions->ticks_per_s == 0)
        return error_set(error, -EINVAL, "%s does not say how fast the clock runs",
                         archive_file(archive));
    if (definitions->locations.count > MAX_TIMELINES)
        return error_set(error, -E2BIG, "the trace has more than %d ranks and threads",
                         MAX_TIMELINES);

    int32_t ranks = number_mpi_ranks(definitions);
    if ((r = number_locations(definitions, OTF2_LOCATION_TYPE_CPU_THREAD, &ranks, error)) < 0 ||
        (r = number_locations(definitions, OTF2_LOCATION_TYPE_ACCELERATOR_STREAM, &ranks, error)) <
            0)
        return error_prefix(error, r, "%s: ", archive_file(archive));

    definitions->nodes = count_nodes(definitions);
    return 0;
}
