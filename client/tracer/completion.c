/* The calls on requests. A persistent send shows its size when it starts, and a non-blocking
 * receive in a wait or test. */
#include <stdlib.h>

#include "client/tracer/requests.h"
#include "client/tracer/wrappers.h"

#define FEW_REQUESTS 32

struct awaited {
    MPI_Request handle; /* a copy, since MPI clears the program's */
    request_note note;
};

struct completion {
    struct span span;
    int count;
    const MPI_Request *requests;
    struct awaited *awaited;
    MPI_Status *statuses; /* the program's, unless it ignores them */

    void *allocated;
    struct awaited few_awaited[FEW_REQUESTS];
    MPI_Status few_statuses[FEW_REQUESTS];
};

void note_receipt(struct span *span, const MPI_Status *status) {
    int bytes = 0;

    /* MPI_PROC_NULL, or the empty status of a request that was not active. */
    if (status->MPI_SOURCE < 0)
        return;

    mpi.Get_count(status, mpi.byte, &bytes);
    MPI_Count all_bytes = bytes;
    if (bytes == MPI_UNDEFINED)
        mpi.Get_elements_x(status, mpi.byte, &all_bytes);
    if (all_bytes >= 0)
        span_message(span, EVENT_RECEIVE,
                     (struct message){status->MPI_SOURCE, status->MPI_TAG, all_bytes});
}

static void note_starts(struct span *span, int count, const MPI_Request *requests) {
    for (int i = 0; i < count; i++) {
        const struct message *message = requests_find_send(requests[i]);

        if (message)
            span_message(span, EVENT_SEND, *message);
    }
}

int traced_Start(MPI_Request *request) {
    return TRACE(Start, note_starts(&span, 1, request), request);
}

int traced_Startall(int count, MPI_Request requests[]) {
    return TRACE(Startall, note_starts(&span, count, requests), count, requests);
}

int traced_Request_free(MPI_Request *request) {
    if (request)
        request_note_free(requests_take(*request));
    return TRACE(Request_free, (void)0, request);
}

static void begin(struct completion *completion, enum call call, int count,
                  const MPI_Request *requests, MPI_Status *statuses, bool ignores_statuses) {
    MPI_Status *own_statuses = completion->few_statuses;

    span_begin(&completion->span, call);
    completion->count = requests ? count : 0;
    completion->requests = requests;
    completion->awaited = completion->few_awaited;
    completion->allocated = NULL;

    if (completion->count > FEW_REQUESTS) {
        completion->awaited = completion->allocated =
            reallocarray(NULL, (size_t)count, sizeof(struct awaited) + sizeof(MPI_Status));
        if (completion->allocated)
            own_statuses = (MPI_Status *)(completion->awaited + count);
        else {
            lanes_overflow();
            completion->count = 0;
        }
    }
    completion->statuses = ignores_statuses && completion->count > 0 ? own_statuses : statuses;

    /* Once a request is complete, another thread may get its handle, so the note must be out of
     * the table by then. Without threads, only those that do complete are looked up. */
    for (int i = 0; i < completion->count; i++)
        completion->awaited[i] = (struct awaited){
            requests[i], requests_are_shared ? requests_take(requests[i]) : NOTE_NONE};
}

static void complete(struct completion *completion, int position, const MPI_Status *status) {
    if (position < 0 || position >= completion->count)
        return;

    struct awaited *awaited = &completion->awaited[position];
    int cancelled = 0;

    if (!requests_are_shared)
        awaited->note = requests_take(awaited->handle);
    if (awaited->note != NOTE_RECEIVE && awaited->note != NOTE_PERSISTENT_RECEIVE)
        return;

    mpi.Test_cancelled(status, &cancelled);
    if (!cancelled)
        note_receipt(&completion->span, status);
}

/* The first `n_done` statuses are filled in, for the requests at `positions` or else in order. */
static int end(struct completion *completion, int result, int n_done, const int *positions) {
    for (int i = 0; i < n_done; i++)
        complete(completion, positions ? positions[i] : i, &completion->statuses[i]);

    for (int i = 0; i < completion->count; i++) {
        struct awaited *awaited = &completion->awaited[i];
        bool is_gone = completion->requests[i] != awaited->handle;

        if (is_gone && result != MPI_SUCCESS && !requests_are_shared)
            awaited->note = requests_take(awaited->handle);
        if (awaited->note != NOTE_NONE && is_gone)
            request_note_free(awaited->note);
        else if (awaited->note != NOTE_NONE)
            requests_put(awaited->handle, awaited->note);
    }

    free(completion->allocated);
    span_end(&completion->span);
    return result;
}

/* `n_done` is read only after a success. */
#define COMPLETE(name, count, requests, given, ignored, n_done, positions, ...)                    \
    struct completion completion;                                                                  \
    begin(&completion, CALL_##name, count, requests, given, (given) == (ignored));                 \
    int result = NEXT(name)(__VA_ARGS__, completion.statuses);                                     \
    return end(&completion, result, result == MPI_SUCCESS ? (n_done) : 0, positions)

#define COMPLETE_ONE(name, count, n_done, position, ...)                                           \
    COMPLETE(name, count, requests, status, MPI_STATUS_IGNORE, n_done, position, __VA_ARGS__)
#define COMPLETE_MANY(name, n_done, positions, ...)                                                \
    COMPLETE(name, count, requests, statuses, MPI_STATUSES_IGNORE, n_done, positions, __VA_ARGS__)

int traced_Wait(MPI_Request *requests, MPI_Status *status) {
    COMPLETE_ONE(Wait, 1, 1, NULL, requests);
}

int traced_Test(MPI_Request *requests, int *done, MPI_Status *status) {
    COMPLETE_ONE(Test, 1, *done != 0, NULL, requests, done);
}

int traced_Waitany(int count, MPI_Request requests[], int *position, MPI_Status *status) {
    COMPLETE_ONE(Waitany, count, 1, position, count, requests, position);
}

int traced_Testany(int count, MPI_Request requests[], int *position, int *done,
                   MPI_Status *status) {
    COMPLETE_ONE(Testany, count, *done != 0, position, count, requests, position, done);
}

int traced_Waitall(int count, MPI_Request requests[], MPI_Status statuses[]) {
    COMPLETE_MANY(Waitall, count, NULL, count, requests);
}

int traced_Testall(int count, MPI_Request requests[], int *done, MPI_Status statuses[]) {
    COMPLETE_MANY(Testall, *done ? count : 0, NULL, count, requests, done);
}

int traced_Waitsome(int count, MPI_Request requests[], int *n_done, int positions[],
                    MPI_Status statuses[]) {
    COMPLETE_MANY(Waitsome, *n_done, positions, count, requests, n_done, positions);
}

int traced_Testsome(int count, MPI_Request requests[], int *n_done, int positions[],
                    MPI_Status statuses[]) {
    COMPLETE_MANY(Testsome, *n_done, positions, count, requests, n_done, positions);
}
