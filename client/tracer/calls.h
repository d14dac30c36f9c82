/* The MPI calls that the tracer stands in for, each as X(name, parameter count, CLOG state).
 *
 * A reader takes a state for an MPI call only if its number is predefined. So a call that CLOG has
 * no number for borrows that of one which is never logged, and the trace renames it. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

// clang-format off

/* Only their time counts. */
#define TIMED_CALLS(X) \
    X(Barrier, 1, 5) X(Ibarrier, 2, 9) X(Probe, 4, 76) X(Iprobe, 5, 69) X(Mprobe, 5, 10) \
    X(Improbe, 6, 90) X(Buffer_detach, 2, 61) \
    X(Neighbor_allgather, 7, 16) X(Neighbor_allgatherv, 8, 17) X(Neighbor_alltoall, 7, 18) \
    X(Neighbor_alltoallv, 9, 19) X(Neighbor_alltoallw, 9, 23) \
    X(Comm_create, 3, 20) X(Comm_create_group, 4, 24) X(Comm_dup, 2, 21) X(Comm_free, 1, 22) \
    X(Comm_split, 4, 28) X(Comm_split_type, 5, 25) X(Intercomm_create, 6, 42) \
    X(Intercomm_merge, 3, 43) X(Cart_create, 6, 110) X(Cart_sub, 3, 125) X(Graph_create, 6, 116) \
    X(Dist_graph_create, 9, 26) X(Dist_graph_create_adjacent, 10, 27) \
    X(Win_create, 6, 187) X(Win_allocate, 6, 92) X(Win_allocate_shared, 6, 93) X(Win_free, 1, 189) \
    X(Win_fence, 2, 188) X(Win_post, 3, 193) X(Win_start, 3, 195) X(Win_complete, 1, 186) \
    X(Win_wait, 1, 198) X(Win_test, 2, 196) X(Win_lock, 4, 192) X(Win_unlock, 2, 197) \
    X(Win_lock_all, 2, 94) X(Win_unlock_all, 1, 95) X(Win_flush, 2, 96) X(Win_flush_all, 1, 97) \
    X(Fetch_and_op, 7, 98) X(Compare_and_swap, 7, 99) X(Get_accumulate, 12, 100) \
    X(File_open, 5, 128) X(File_close, 1, 129) X(File_set_view, 6, 138) X(File_sync, 1, 179) \
    X(File_read, 5, 146) X(File_read_all, 5, 147) X(File_read_at, 6, 140) \
    X(File_read_at_all, 6, 141) X(File_write, 5, 148) X(File_write_all, 5, 149) \
    X(File_write_at, 6, 142) X(File_write_at_all, 6, 143)

/* Their arguments count too, so each has a function in wrappers.h. */
#define INSPECTED_CALLS(X) \
    X(Send, 6, 80) X(Bsend, 6, 58) X(Rsend, 6, 78) X(Ssend, 6, 83) \
    X(Isend, 7, 72) X(Ibsend, 7, 68) X(Irsend, 7, 71) X(Issend, 7, 73) \
    X(Send_init, 7, 65) X(Bsend_init, 7, 59) X(Rsend_init, 7, 79) X(Ssend_init, 7, 84) \
    X(Recv, 7, 77) X(Irecv, 7, 70) X(Recv_init, 7, 64) X(Mrecv, 5, 101) X(Imrecv, 5, 102) \
    X(Sendrecv, 12, 81) X(Sendrecv_replace, 9, 82) \
    X(Start, 1, 85) X(Startall, 2, 86) X(Request_free, 1, 63) \
    X(Wait, 2, 105) X(Waitall, 3, 106) X(Waitany, 4, 107) X(Waitsome, 5, 108) \
    X(Test, 3, 87) X(Testall, 4, 88) X(Testany, 5, 89) X(Testsome, 5, 91) \
    X(Put, 8, 185) X(Get, 8, 184) X(Accumulate, 9, 181) \
    X(Bcast, 5, 6) X(Ibcast, 6, 30) X(Reduce, 7, 12) X(Ireduce, 8, 31) \
    X(Allreduce, 6, 2) X(Iallreduce, 7, 32) X(Scan, 6, 13) X(Iscan, 7, 33) \
    X(Exscan, 6, 34) X(Iexscan, 7, 35) X(Gather, 8, 7) X(Igather, 9, 36) \
    X(Gatherv, 9, 8) X(Igatherv, 10, 37) X(Scatter, 8, 14) X(Iscatter, 9, 38) \
    X(Scatterv, 9, 15) X(Iscatterv, 10, 39) X(Allgather, 7, 0) X(Iallgather, 8, 40) \
    X(Allgatherv, 8, 1) X(Iallgatherv, 9, 41) X(Alltoall, 7, 3) X(Ialltoall, 8, 44) \
    X(Alltoallv, 9, 4) X(Ialltoallv, 10, 45) X(Alltoallw, 9, 47) X(Ialltoallw, 10, 48) \
    X(Reduce_scatter, 6, 11) X(Ireduce_scatter, 7, 49) \
    X(Reduce_scatter_block, 6, 50) X(Ireduce_scatter_block, 7, 51)

/* They steer the tracer. */
#define CONTROL_CALLS(X) \
    X(Init, 2, 52) X(Init_thread, 4, 53) X(Finalize, 0, 54) X(Pcontrol, 1, 55) \
    X(Session_init, 3, 56) X(Session_finalize, 1, 57)

/* Those of the above that MPI 4 also has with large counts, as X(name, parameter count). */
#define LARGE_TIMED_CALLS(X) \
    X(Buffer_detach, 2) X(Neighbor_allgather, 7) X(Neighbor_allgatherv, 8) \
    X(Neighbor_alltoall, 7) X(Neighbor_alltoallv, 9) X(Neighbor_alltoallw, 9) \
    X(Win_create, 6) X(Win_allocate, 6) X(Win_allocate_shared, 6) X(Get_accumulate, 12) \
    X(File_read, 5) X(File_read_all, 5) X(File_read_at, 6) X(File_read_at_all, 6) \
    X(File_write, 5) X(File_write_all, 5) X(File_write_at, 6) X(File_write_at_all, 6)

#define LARGE_INSPECTED_CALLS(X) \
    X(Send, 6) X(Bsend, 6) X(Rsend, 6) X(Ssend, 6) X(Isend, 7) X(Ibsend, 7) X(Irsend, 7) \
    X(Issend, 7) X(Send_init, 7) X(Bsend_init, 7) X(Rsend_init, 7) X(Ssend_init, 7) \
    X(Recv, 7) X(Irecv, 7) X(Recv_init, 7) X(Mrecv, 5) X(Imrecv, 5) \
    X(Sendrecv, 12) X(Sendrecv_replace, 9) X(Put, 8) X(Get, 8) X(Accumulate, 9) \
    X(Bcast, 5) X(Ibcast, 6) X(Reduce, 7) X(Ireduce, 8) X(Allreduce, 6) X(Iallreduce, 7) \
    X(Scan, 6) X(Iscan, 7) X(Exscan, 6) X(Iexscan, 7) X(Gather, 8) X(Igather, 9) \
    X(Gatherv, 9) X(Igatherv, 10) X(Scatter, 8) X(Iscatter, 9) X(Scatterv, 9) X(Iscatterv, 10) \
    X(Allgather, 7) X(Iallgather, 8) X(Allgatherv, 8) X(Iallgatherv, 9) X(Alltoall, 7) \
    X(Ialltoall, 8) X(Alltoallv, 9) X(Ialltoallv, 10) X(Alltoallw, 9) X(Ialltoallw, 10) \
    X(Reduce_scatter, 6) X(Ireduce_scatter, 7) X(Reduce_scatter_block, 6) \
    X(Ireduce_scatter_block, 7)

// clang-format on

#define ALL_CALLS(X) TIMED_CALLS(X) INSPECTED_CALLS(X) CONTROL_CALLS(X)

#define CALL_ENUMERATOR(name, parameters, state) CALL_##name,
enum call {
    ALL_CALLS(CALL_ENUMERATOR) N_CALLS
};

extern const struct call_description {
    const char *name;
    int32_t start_id; /* its end is the next */
} calls[N_CALLS];

/* Programs make these in a tight loop while they wait. */
static inline bool call_is_poll(enum call call) {
    return call == CALL_Test || call == CALL_Testall || call == CALL_Testany ||
           call == CALL_Testsome || call == CALL_Iprobe || call == CALL_Improbe ||
           call == CALL_Win_test;
}
