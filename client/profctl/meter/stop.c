#include "client/profctl/meter/stop.h"

#include <math.h>
#include <signal.h>

#include "common/base/system.h"

static sigset_t waking_signals(void) {
    sigset_t signals;

    sigemptyset(&signals);
    sigaddset(&signals, SIGTERM);
    sigaddset(&signals, SIGINT);
    sigaddset(&signals, SIGCHLD);
    return signals;
}

void stop_block_signals(void) {
    sigset_t signals = waking_signals();

    /* If it was inherited as ignored, children would leave no status. */
    signal(SIGCHLD, SIG_DFL);
    sigprocmask(SIG_BLOCK, &signals, NULL);
}

bool stop_is_requested(void) {
    sigset_t pending;

    sigpending(&pending);
    return sigismember(&pending, SIGTERM) || sigismember(&pending, SIGINT);
}

bool stop_sleep_until(double deadline_s) {
    sigset_t signals = waking_signals();
    double left_s = fmax(deadline_s - system_uptime_s(), 0);
    struct timespec left = {(time_t)left_s, (long)(fmod(left_s, 1) * 1e9)};
    int caught = sigtimedwait(&signals, NULL, &left);

    /* The pending signal is what remembers the request. */
    if (caught == SIGTERM || caught == SIGINT)
        raise(caught);
    return caught == SIGCHLD || (caught < 0 && system_uptime_s() < deadline_s);
}
