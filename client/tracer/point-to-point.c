/* Calls with one peer. A send is logged when it starts, and a receive when it is complete.
 * This file is compiled for each width of counts. */
#include "client/tracer/requests.h"
#include "client/tracer/wrappers.h"

static void note_transfer(struct span *span, enum event_kind kind, item_count count,
                          MPI_Datatype type, int peer, int tag) {
    if (peer != MPI_PROC_NULL)
        span_message(span, kind, (struct message){peer, tag, bytes_of(count, type)});
}

static void expect_send(MPI_Request request, item_count count, MPI_Datatype type, int peer,
                        int tag) {
    if (peer != MPI_PROC_NULL)
        requests_put_send(request, (struct message){peer, tag, bytes_of(count, type)});
}

/* Receives from MPI_PROC_NULL may all get the same handle. */
static void expect_receipt(MPI_Request request, int peer, request_note note) {
    if (peer != MPI_PROC_NULL)
        requests_put(request, note);
}

#define TRANSFER_PARAMETERS item_count count, MPI_Datatype type, int peer, int tag, MPI_Comm comm
#define TRANSFER_ARGUMENTS buffer, count, type, peer, tag, comm
#define NOTE_SEND note_transfer(&span, EVENT_SEND, count, type, peer, tag)

#define SEND_MODE(blocking, immediate, persistent)                                                 \
    int TRACED(blocking)(const void *buffer, TRANSFER_PARAMETERS) {                                \
        return TRACE(blocking, NOTE_SEND, TRANSFER_ARGUMENTS);                                     \
    }                                                                                              \
    int TRACED(immediate)(const void *buffer, TRANSFER_PARAMETERS, MPI_Request *request) {         \
        return TRACE(immediate, NOTE_SEND, TRANSFER_ARGUMENTS, request);                           \
    }                                                                                              \
    int TRACED(persistent)(const void *buffer, TRANSFER_PARAMETERS, MPI_Request *request) {        \
        return TRACE(persistent, expect_send(*request, count, type, peer, tag),                    \
                     TRANSFER_ARGUMENTS, request);                                                 \
    }

SEND_MODE(Send, Isend, Send_init)
SEND_MODE(Bsend, Ibsend, Bsend_init)
SEND_MODE(Rsend, Irsend, Rsend_init)
SEND_MODE(Ssend, Issend, Ssend_init)

/* Only the status tells how much arrived. */
#define REQUIRE_STATUS(status)                                                                     \
    MPI_Status own_status;                                                                         \
    (status) = (status) == MPI_STATUS_IGNORE ? &own_status : (status)

int TRACED(Recv)(void *buffer, TRANSFER_PARAMETERS, MPI_Status *status) {
    REQUIRE_STATUS(status);
    return TRACE(Recv, note_receipt(&span, status), TRANSFER_ARGUMENTS, status);
}

int TRACED(Irecv)(void *buffer, TRANSFER_PARAMETERS, MPI_Request *request) {
    return TRACE(Irecv, expect_receipt(*request, peer, NOTE_RECEIVE), TRANSFER_ARGUMENTS, request);
}

int TRACED(Recv_init)(void *buffer, TRANSFER_PARAMETERS, MPI_Request *request) {
    return TRACE(Recv_init, expect_receipt(*request, peer, NOTE_PERSISTENT_RECEIVE),
                 TRANSFER_ARGUMENTS, request);
}

int TRACED(Mrecv)(void *buffer, item_count count, MPI_Datatype type, MPI_Message *message,
                  MPI_Status *status) {
    REQUIRE_STATUS(status);
    return TRACE(Mrecv, note_receipt(&span, status), buffer, count, type, message, status);
}

int TRACED(Imrecv)(void *buffer, item_count count, MPI_Datatype type, MPI_Message *message,
                   MPI_Request *request) {
    return TRACE(Imrecv, requests_put(*request, NOTE_RECEIVE), buffer, count, type, message,
                 request);
}

int TRACED(Sendrecv)(const void *out, item_count count, MPI_Datatype type, int peer, int tag,
                     void *in, item_count in_count, MPI_Datatype in_type, int source, int in_tag,
                     MPI_Comm comm, MPI_Status *status) {
    REQUIRE_STATUS(status);
    return TRACE(Sendrecv, (NOTE_SEND, note_receipt(&span, status)), out, count, type, peer, tag,
                 in, in_count, in_type, source, in_tag, comm, status);
}

int TRACED(Sendrecv_replace)(void *buffer, item_count count, MPI_Datatype type, int peer, int tag,
                             int source, int in_tag, MPI_Comm comm, MPI_Status *status) {
    REQUIRE_STATUS(status);
    return TRACE(Sendrecv_replace, (NOTE_SEND, note_receipt(&span, status)), buffer, count, type,
                 peer, tag, source, in_tag, comm, status);
}

/* One-sided calls have no tag, and show only at their origin. */
#define REMOTE_PARAMETERS                                                                          \
    item_count count, MPI_Datatype type, int peer, MPI_Aint offset, item_count remote_count,       \
        MPI_Datatype remote_type
#define REMOTE_ARGUMENTS buffer, count, type, peer, offset, remote_count, remote_type
#define NOTE_REMOTE(kind) note_transfer(&span, kind, count, type, peer, 0)

int TRACED(Put)(const void *buffer, REMOTE_PARAMETERS, MPI_Win window) {
    return TRACE(Put, NOTE_REMOTE(EVENT_SEND), REMOTE_ARGUMENTS, window);
}

int TRACED(Get)(void *buffer, REMOTE_PARAMETERS, MPI_Win window) {
    return TRACE(Get, NOTE_REMOTE(EVENT_RECEIVE), REMOTE_ARGUMENTS, window);
}

int TRACED(Accumulate)(const void *buffer, REMOTE_PARAMETERS, MPI_Op op, MPI_Win window) {
    return TRACE(Accumulate, NOTE_REMOTE(EVENT_SEND), REMOTE_ARGUMENTS, op, window);
}
