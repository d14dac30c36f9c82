/* An archive's global definitions, as far as profd uses them.
 *
 * Writers give them in any order and with sparse references, so they are looked up only once all
 * have been read. Of two with one reference, the first counts. */
#pragma once

#include "client/profctl/otf2/archive.h"
#include "common/trace/event.h"

/* The definitions of one kind, in the order of the file. */
struct catalogue {
    void **all;
    size_t count, capacity;
    struct intmap by_reference; /* to position + 1 */
};

/* Of the system tree: a machine, a node, a socket or a device. */
struct tree_node {
    OTF2_StringRef name, class;
    OTF2_SystemTreeNodeRef parent;
    bool has_process;
};

/* A process, or a context on a GPU. */
struct location_group {
    OTF2_SystemTreeNodeRef parent;
    OTF2_LocationGroupRef creator;
    bool is_process;
    int32_t rank, threads;
};

/* A thread, a GPU's stream, or a recorder of metrics. */
struct location {
    OTF2_LocationRef reference;
    OTF2_StringRef name;
    OTF2_LocationType type;
    OTF2_LocationGroupRef group;
    uint64_t stated_events; /* not to be relied on: EZTrace always says 2 */
    int32_t rank, thread;   /* NO_RANK for a recorder */
    const struct tree_node *node;
};

struct region {
    OTF2_StringRef name;
    OTF2_RegionRole role;
    OTF2_Paradigm paradigm;
    int32_t state_number; /* its state's position + 1, once it has had an event */
};

struct group {
    OTF2_GroupType type;
    bool has_world_ranks; /* in its events */
    uint32_t count;
    uint64_t members[];
};

struct communicator {
    OTF2_GroupRef groups[2]; /* the same twice, but for an intercommunicator */
    int32_t known_rank;      /* for which `remote` was last worked out */
    OTF2_GroupRef remote;
};

struct metric_member {
    OTF2_StringRef name, unit;
    OTF2_MetricMode mode;
    double scale;
};

/* A class has members. An instance has a class and a scope. */
struct metric {
    OTF2_MetricRef class;
    OTF2_SystemTreeNodeRef scope; /* undefined unless the scope is part of the system tree */
    uint8_t count;
    OTF2_MetricMemberRef members[];
};

/* All zeros is none. */
struct definitions {
    uint64_t ticks_per_s, origin_ticks, length_ticks;
    struct catalogue strings, tree, location_groups, locations, regions, groups, communicators,
        metric_members, metrics;
    struct intmap shared_memory; /* the set of such tree nodes */
    struct group *world;         /* the location of each MPI rank */
    bool has_mpi_paradigm;       /* for some region */
    size_t nodes;                /* that have processes; 0 unless all of them are known */
};

/* Also numbers the ranks and threads. */
int definitions_read(struct definitions *definitions, struct archive *archive, struct error *error);

static inline void *catalogue_find(const struct catalogue *catalogue, uint64_t reference) {
    uint64_t number = intmap_get(&catalogue->by_reference, reference);

    return number > 0 ? catalogue->all[number - 1] : NULL;
}

/* Printable UTF-8, and empty if it is not defined. */
const char *definitions_string(const struct definitions *definitions, OTF2_StringRef reference);

enum trace_role definitions_role(const struct definitions *definitions,
                                 const struct region *region);

/* The computer that a part of the system tree lies in, or NULL. */
struct tree_node *definitions_node(const struct definitions *definitions,
                                   OTF2_SystemTreeNodeRef part);

/* The world rank of the peer that `rank` names in a communicator, or NO_RANK. */
int32_t definitions_peer(struct definitions *definitions, OTF2_CommRef reference, int32_t rank,
                         uint32_t peer);
