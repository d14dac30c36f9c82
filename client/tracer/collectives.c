/* Collective calls. Their bytes are what must reach other ranks, whichever way MPI takes them
 * there, so a job's sends and receives add up to the same.
 *
 * MPI ignores some arguments on some ranks. Those may hold anything, and are not looked at.
 * This file is compiled for each width of counts. */
#include "client/tracer/wrappers.h"

/* As the peer and the tag of a message record. */
#define ALL_RANKS (-1)
#define NO_TAG (-1)

/* The ranks that a call reaches: in an intercommunicator, those of the other side. */
struct peers {
    int count;
    int self; /* this rank's place among them, or -1 */
};

/* The data for each peer, described by arrays or by one value for all. */
struct pieces {
    item_count count;
    MPI_Datatype type;
    const item_count *counts;
    const MPI_Datatype *types;
};

#define SAME(count, type) ((struct pieces){count, type})
#define VARYING(counts, type) ((struct pieces){0, type, counts})
#define MIXED(each_count, each_type) ((struct pieces){.counts = (each_count), .types = (each_type)})

static bool is_in_place(const void *buffer) {
    return buffer == MPI_IN_PLACE; // NOLINT(performance-no-int-to-ptr)
}

static struct peers peers_of(MPI_Comm comm) {
    struct peers peers = {.self = -1};
    int is_inter = 0;

    if (comm != mpi.world)
        mpi.Comm_test_inter(comm, &is_inter);
    if (is_inter)
        mpi.Comm_remote_size(comm, &peers.count);
    else {
        mpi.Comm_size(comm, &peers.count);
        mpi.Comm_rank(comm, &peers.self);
    }
    return peers;
}

static int others(struct peers peers) {
    return peers.count - (peers.self >= 0);
}

static int64_t bytes_for(int peer, struct pieces pieces) {
    return bytes_of(pieces.counts ? pieces.counts[peer] : pieces.count,
                    pieces.types ? pieces.types[peer] : pieces.type);
}

static int64_t bytes_for_others(struct peers peers, struct pieces pieces) {
    int64_t bytes = 0, items = 0;

    if (!pieces.counts)
        return bytes_of((int64_t)others(peers) * pieces.count, pieces.type);

    for (int i = 0; i < peers.count; i++)
        if (i != peers.self && pieces.types)
            bytes += bytes_for(i, pieces);
        else if (i != peers.self)
            items += pieces.counts[i];
    return bytes + bytes_of(items, pieces.type);
}

static void note(struct span *span, enum event_kind kind, int64_t bytes) {
    if (bytes > 0)
        span_message(span, kind, (struct message){ALL_RANKS, NO_TAG, bytes});
}

static void note_both(struct span *span, int64_t sent_bytes, int64_t received_bytes) {
    note(span, EVENT_SEND, sent_bytes);
    note(span, EVENT_RECEIVE, received_bytes);
}

static void note_rooted(struct span *span, MPI_Comm comm, int root, enum event_kind root_does,
                        struct pieces at_root, struct pieces elsewhere) {
    struct peers peers = peers_of(comm);

    if (peers.self < 0 ? root == MPI_ROOT : root == peers.self)
        note(span, root_does, bytes_for_others(peers, at_root));
    else if (root != MPI_PROC_NULL)
        note(span, root_does == EVENT_SEND ? EVENT_RECEIVE : EVENT_SEND, bytes_for(0, elsewhere));
}

static void note_allreduce(struct span *span, MPI_Comm comm, item_count count, MPI_Datatype type) {
    int64_t bytes = others(peers_of(comm)) > 0 ? bytes_of(count, type) : 0;

    note_both(span, bytes, bytes);
}

/* Each rank passes its partial result to the next. */
static void note_scan(struct span *span, MPI_Comm comm, item_count count, MPI_Datatype type) {
    struct peers peers = peers_of(comm);
    int64_t bytes = bytes_of(count, type);

    note_both(span, peers.self < peers.count - 1 ? bytes : 0, peers.self > 0 ? bytes : 0);
}

static void note_allgather(struct span *span, MPI_Comm comm, const void *out, struct pieces sent,
                           struct pieces received) {
    struct peers peers = peers_of(comm);
    int64_t own_bytes = is_in_place(out) ? bytes_for(peers.self, received) : bytes_for(0, sent);

    note_both(span, others(peers) * own_bytes, bytes_for_others(peers, received));
}

static void note_alltoall(struct span *span, MPI_Comm comm, const void *out, struct pieces sent,
                          struct pieces received) {
    struct peers peers = peers_of(comm);

    note_both(span, bytes_for_others(peers, is_in_place(out) ? received : sent),
              bytes_for_others(peers, received));
}

/* The pieces are those of this rank's own side, even in an intercommunicator. */
static void note_reduce_scatter(struct span *span, MPI_Comm comm, struct pieces pieces) {
    struct peers peers = peers_of(comm), own_side = {.self = peers.self};
    int rank;

    mpi.Comm_size(comm, &own_side.count);
    mpi.Comm_rank(comm, &rank);
    note_both(span, bytes_for_others(own_side, pieces), others(peers) * bytes_for(rank, pieces));
}

#define UNPACK(...) __VA_ARGS__

/* Both forms. The non-blocking one is logged when it starts. */
#define COLLECTIVE(blocking, immediate, parameters, arguments, notes)                              \
    int TRACED(blocking)(UNPACK parameters, MPI_Comm comm) {                                       \
        return TRACE(blocking, notes, UNPACK arguments, comm);                                     \
    }                                                                                              \
    int TRACED(immediate)(UNPACK parameters, MPI_Comm comm, MPI_Request * request) {               \
        return TRACE(immediate, notes, UNPACK arguments, comm, request);                           \
    }

#define OUT const void *out, item_count out_count, MPI_Datatype out_type
#define IN void *in, item_count in_count, MPI_Datatype in_type
#define OUT_V                                                                                      \
    const void *out, const item_count *out_counts, const displacement *out_places,                 \
        MPI_Datatype out_type
#define IN_V                                                                                       \
    void *in, const item_count *in_counts, const displacement *in_places, MPI_Datatype in_type
#define OUT_ARGUMENTS out, out_count, out_type
#define IN_ARGUMENTS in, in_count, in_type
#define OUT_V_ARGUMENTS out, out_counts, out_places, out_type
#define IN_V_ARGUMENTS in, in_counts, in_places, in_type
#define OUT_PIECES SAME(out_count, out_type)
#define IN_PIECES SAME(in_count, in_type)
#define OUT_V_PIECES VARYING(out_counts, out_type)
#define IN_V_PIECES VARYING(in_counts, in_type)
#define REDUCTION const void *out, void *in, item_count count, MPI_Datatype type, MPI_Op op

COLLECTIVE(Bcast, Ibcast, (void *buffer, item_count count, MPI_Datatype type, int root),
           (buffer, count, type, root),
           note_rooted(&span, comm, root, EVENT_SEND, SAME(count, type), SAME(count, type)))

COLLECTIVE(Reduce, Ireduce, (REDUCTION, int root), (out, in, count, type, op, root),
           note_rooted(&span, comm, root, EVENT_RECEIVE, SAME(count, type), SAME(count, type)))

COLLECTIVE(Allreduce, Iallreduce, (REDUCTION), (out, in, count, type, op),
           note_allreduce(&span, comm, count, type))

COLLECTIVE(Scan, Iscan, (REDUCTION), (out, in, count, type, op),
           note_scan(&span, comm, count, type))

COLLECTIVE(Exscan, Iexscan, (REDUCTION), (out, in, count, type, op),
           note_scan(&span, comm, count, type))

COLLECTIVE(Reduce_scatter_block, Ireduce_scatter_block, (REDUCTION), (out, in, count, type, op),
           note_reduce_scatter(&span, comm, SAME(count, type)))

COLLECTIVE(Reduce_scatter, Ireduce_scatter,
           (const void *out, void *in, const item_count *counts, MPI_Datatype type, MPI_Op op),
           (out, in, counts, type, op), note_reduce_scatter(&span, comm, VARYING(counts, type)))

/* Those with an outgoing and an incoming side, in any of their forms. */
#define ROOTED(blocking, immediate, outgoing, incoming, root_does, at_root, elsewhere)             \
    COLLECTIVE(blocking, immediate, (outgoing, incoming, int root),                                \
               (outgoing##_ARGUMENTS, incoming##_ARGUMENTS, root),                                 \
               note_rooted(&span, comm, root, root_does, at_root##_PIECES, elsewhere##_PIECES))
#define UNROOTED(blocking, immediate, outgoing, incoming, note_bytes)                              \
    COLLECTIVE(blocking, immediate, (outgoing, incoming),                                          \
               (outgoing##_ARGUMENTS, incoming##_ARGUMENTS),                                       \
               note_bytes(&span, comm, out, outgoing##_PIECES, incoming##_PIECES))

ROOTED(Gather, Igather, OUT, IN, EVENT_RECEIVE, IN, OUT)
ROOTED(Gatherv, Igatherv, OUT, IN_V, EVENT_RECEIVE, IN_V, OUT)
ROOTED(Scatter, Iscatter, OUT, IN, EVENT_SEND, OUT, IN)
ROOTED(Scatterv, Iscatterv, OUT_V, IN, EVENT_SEND, OUT_V, IN)
UNROOTED(Allgather, Iallgather, OUT, IN, note_allgather)
UNROOTED(Allgatherv, Iallgatherv, OUT, IN_V, note_allgather)
UNROOTED(Alltoall, Ialltoall, OUT, IN, note_alltoall)
UNROOTED(Alltoallv, Ialltoallv, OUT_V, IN_V, note_alltoall)

COLLECTIVE(Alltoallw, Ialltoallw,
           (const void *out, const item_count *out_counts, const displacement *out_places,
            const MPI_Datatype *out_types, void *in, const item_count *in_counts,
            const displacement *in_places, const MPI_Datatype *in_types),
           (out, out_counts, out_places, out_types, in, in_counts, in_places, in_types),
           note_alltoall(&span, comm, out, MIXED(out_counts, out_types),
                         MIXED(in_counts, in_types)))
