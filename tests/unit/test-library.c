/* libprofd's use of memory, against a peer that gives every request the same reply. */
#include <malloc.h>
#include <pthread.h>
#include <stdlib.h>
#include <sys/socket.h>
#include <unistd.h>

#include "client/libprofd/profd.h"
#include "common/wire/rpc.h"
#include "tests/unit/support.h"

#define TIMEOUT_S 60
/* No allocation is smaller, so each one gets its turn to fail. */
#define BUDGET_STEP_BYTES 16

/* jansson's token buffer starts at 16 bytes, and these tokens end where it has to grow. */
static const char reply[] =
    "{\"id\":1,\"result\":{\"added_energy_j\":1.2345678901234,\"notes\":[\"few_runs\"],"
    "\"runs\":[3,4],"
    "\"id\":\"7\",\"ranking\":[{\"phases\":[{\"name\":\"run\"}]}],\"excluded\":[{\"needed\":2}]}}"
    "\n";

static char directory[] = "/tmp/profd-XXXXXX";
static char path[sizeof directory + sizeof "/sock"];
static size_t budget_bytes, used_bytes;

static void *allocate_within_budget(size_t size) {
    void *memory = used_bytes + size <= budget_bytes ? malloc(size) : NULL;

    used_bytes += malloc_usable_size(memory);
    return memory;
}

static void release_to_budget(void *memory) {
    used_bytes -= malloc_usable_size(memory);
    free(memory);
}

static void *serve(void *listener) {
    char request[4096];

    for (int peer; (peer = accept(*(int *)listener, NULL, NULL)) >= 0; close(peer))
        if (read(peer, request, sizeof request) > 0)
            send(peer, reply, strlen(reply), MSG_NOSIGNAL);
    return NULL;
}

static void succeeds_or_lacks_memory(int (*call)(struct profd *profd)) {
    int r = -ENOMEM;

    for (budget_bytes = 0; r == -ENOMEM; budget_bytes += BUDGET_STEP_BYTES) {
        struct profd *profd = profd_new(path, TIMEOUT_S);

        r = call(profd);
        profd_free(profd);
        assert_int_equal(used_bytes, 0);
    }
    assert_int_equal(r, 0);
    assert_true(budget_bytes > BUDGET_STEP_BYTES);
}

static int query(struct profd *profd) {
    struct profd_question question = PROFD_QUESTION_INIT;
    struct profd_prediction *prediction = NULL;

    question.task = "t";
    question.size = 5;
    int r = profd_query(profd, &question, &prediction);
    if (r == 0) {
        assert_within(prediction->added_energy_j, 1.2345678901234, 0);
        assert_string_equal(prediction->notes[0], "few_runs");
    }
    profd_result_free(prediction);
    return r;
}

static int query_many(struct profd *profd) {
    struct profd_question questions[] = {PROFD_QUESTION_INIT, PROFD_QUESTION_INIT};
    struct profd_predictions *all = NULL;

    questions[1].size = 5;
    int r = profd_query_many(profd, questions, 2, (const char *[]){"runs", NULL}, &all);
    if (r == 0)
        assert_within(all->predictions[1]->runs, 4, 0);
    profd_result_free(all);
    return r;
}

static int rank(struct profd *profd) {
    struct profd_question question = PROFD_QUESTION_INIT;
    struct profd_ranking *ranking = NULL;

    int r = profd_rank(profd, &question, NULL, &ranking);
    if (r == 0) {
        assert_string_equal(ranking->ranking[0]->phases[0]->name, "run");
        assert_within(ranking->excluded[0]->needed, 2, 0);
    }
    profd_result_free(ranking);
    return r;
}

static int observe_phases(struct profd *profd) {
    struct profd_phase phases[] = {PROFD_PHASE_INIT, PROFD_PHASE_INIT};
    struct profd_run run = PROFD_RUN_INIT;
    struct profd_receipt *receipt = NULL;

    phases[1].name = "second";
    run.phases = phases;
    run.n_phases = ELEMENTS(phases);
    int r = profd_observe(profd, &run, &receipt);
    if (r == 0)
        assert_string_equal(receipt->id, "7");
    profd_result_free(receipt);
    return r;
}

static int call_raw(struct profd *profd) {
    char *text = NULL;

    int r = profd_call(profd, "status", "{\"added_energy_j\":1}", &text);
    if (r == 0)
        assert_non_null(strstr(text, "{\"needed\":2}]}"));
    profd_result_free(text);
    return r;
}

TEST(short_of_memory_a_call_fails_and_leaks_nothing) {
    int listener = socket(AF_UNIX, SOCK_STREAM, 0);
    struct sockaddr_un address;
    struct error error;
    pthread_t peer;

    assert_non_null(mkdtemp(directory));
    snprintf(path, sizeof path, "%s/sock", directory);
    assert_int_equal(rpc_address(path, &address, &error), 0);
    assert_int_equal(bind(listener, (struct sockaddr *)&address, sizeof address), 0);
    assert_int_equal(listen(listener, SOMAXCONN), 0);
    assert_int_equal(pthread_create(&peer, NULL, serve, &listener), 0);

    json_set_alloc_funcs(allocate_within_budget, release_to_budget);
    succeeds_or_lacks_memory(query);
    succeeds_or_lacks_memory(query_many);
    succeeds_or_lacks_memory(rank);
    succeeds_or_lacks_memory(observe_phases);
    succeeds_or_lacks_memory(call_raw);

    shutdown(listener, SHUT_RDWR);
    pthread_join(peer, NULL);
    close(listener);
    unlink(path);
    rmdir(directory);
}

TEST(a_handle_needs_a_timeout_above_0) {
    assert_null(profd_new("unused", 0));
    assert_int_equal(errno, EINVAL);
    assert_null(profd_new("unused", NAN));
}

int main(void) {
    return RUN_TESTS(T(short_of_memory_a_call_fails_and_leaks_nothing),
                     T(a_handle_needs_a_timeout_above_0));
}
