#include "client/relay/poll-set.h"

#include <assert.h>

#include "common/base/system.h"

#define LONGEST_WAIT_S 3600

void poll_set_add_input(struct poll_set *polled, int fd) {
    assert(polled->n_inputs < ELEMENTS(polled->inputs));
    polled->inputs[polled->n_inputs++] = (struct pollfd){fd, POLLIN};
}

void poll_set_add_time(struct poll_set *polled, double due_s) {
    polled->due_s = fmin(polled->due_s, due_s);
}

bool poll_set_is_due(struct poll_set *polled, double due_s) {
    if (system_uptime_s() >= due_s)
        return true;
    poll_set_add_time(polled, due_s);
    return false;
}

void poll_set_wait(struct poll_set *polled) {
    double wait_s = clamp(polled->due_s - system_uptime_s(), 0, LONGEST_WAIT_S);

    poll(polled->inputs, polled->n_inputs, (int)ceil(wait_s * 1000));
}

bool input_is_ready(int fd) {
    return poll(&(struct pollfd){fd, POLLIN}, 1, 0) > 0;
}
