#include "client/relay/poll-set.h"

#include <assert.h>
#include <stdint.h>
#include <sys/random.h>

#include "common/base/system.h"

#define LONGEST_WAIT_S 3600

void agenda_add_input(struct agenda *agenda, int fd) {
    assert(agenda->n_inputs < ELEMENTS(agenda->inputs));
    agenda->inputs[agenda->n_inputs++] = (struct pollfd){fd, POLLIN};
}

void agenda_add_time(struct agenda *agenda, double due_s) {
    agenda->due_s = fmin(agenda->due_s, due_s);
}

bool agenda_is_due(struct agenda *agenda, double due_s) {
    if (system_uptime_s() >= due_s)
        return true;
    agenda_add_time(agenda, due_s);
    return false;
}

void agenda_wait(struct agenda *agenda) {
    double wait_s = clamp(agenda->due_s - system_uptime_s(), 0, LONGEST_WAIT_S);

    poll(agenda->inputs, agenda->n_inputs, (int)ceil(wait_s * 1000));
}

bool input_is_ready(int fd) {
    return poll(&(struct pollfd){fd, POLLIN}, 1, 0) > 0;
}

double jittered_s(double span_s) {
    uint16_t chance;

    if (getrandom(&chance, sizeof chance, GRND_NONBLOCK) < 0)
        return span_s;
    return span_s * (0.5 + (double)chance / UINT16_MAX);
}
