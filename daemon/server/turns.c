#include "daemon/server/turns.h"

#include <time.h>

#include "common/base/alloc.h"
#include "common/base/macros.h"
#include "common/base/system.h"

#define ROUND_S 0.001
/* After a round that overran. It lets a scheduler connect and ask without meeting a second. */
#define GAP_S 0.002

/* A step that cannot be cut into slices is made rare instead: its user rests for so long that at
 * most a hundredth of others' requests meet such a step. Rests follow one another, so that this
 * holds for many users too. */
#define LONG_STEP_S 0.01
#define REST_PER_EXCESS 100
#define MAX_REST_S 30.0

/* A user is not to blame for time in which the daemon did not run. */
static double cpu_time_s(void) {
    struct timespec now;

    (void)clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
    return (double)now.tv_sec + (double)now.tv_nsec / 1e9;
}

static bool may_go(const struct time_share *share) {
    return !share->holder && !evtimer_pending(share->rest, NULL);
}

static void set_timer(struct event *timer, double delay_s) {
    struct timeval delay = {(time_t)delay_s, (suseconds_t)(fmod(delay_s, 1) * 1e6)};

    evtimer_add(timer, &delay);
}

/* By a timer even without a gap, so that the loop looks at the sockets first. */
static void plan_round(struct turns *turns) {
    if (!TAILQ_EMPTY(&turns->waiting))
        set_timer(turns->next_round, turns->spent_s > ROUND_S + GAP_S ? GAP_S : 0);
}

/* Due after any change to a share. One that is new in the queue goes to its end. */
static void review(struct time_share *share) {
    struct turns *turns = share->turns;
    bool wants = !TAILQ_EMPTY(&share->waiting) && may_go(share);

    if (wants && !share->is_queued)
        TAILQ_INSERT_TAIL(&turns->waiting, share, link);
    if (!wants && share->is_queued)
        TAILQ_REMOVE(&turns->waiting, share, link);
    share->is_queued = wants;
    if (!evtimer_pending(turns->next_round, NULL))
        plan_round(turns);
}

static void rest(struct time_share *share, double rest_s) {
    double now_s = system_uptime_s(), *end_s = &share->turns->rests_end_s;

    *end_s = fmin(fmax(*end_s, now_s) + rest_s, now_s + MAX_REST_S);
    set_timer(share->rest, *end_s - now_s);
}

static void take(struct turn *turn) {
    struct time_share *share = turn->share;
    struct turns *turns = share->turns;
    double began_s = cpu_time_s();

    turns->take(turn);

    double step_s = cpu_time_s() - began_s;
    turns->spent_s += step_s;
    if (step_s > LONG_STEP_S)
        rest(share, REST_PER_EXCESS * (step_s - LONG_STEP_S));
    review(share);
}

static void on_round(UNUSED evutil_socket_t fd, UNUSED short what, void *context) {
    struct turns *turns = context;

    turns->spent_s = 0;
    for (struct time_share *share;
         turns->spent_s < ROUND_S && (share = TAILQ_FIRST(&turns->waiting));) {
        struct turn *turn = TAILQ_FIRST(&share->waiting);

        TAILQ_REMOVE(&turns->waiting, share, link);
        TAILQ_REMOVE(&share->waiting, turn, link);
        share->is_queued = turn->is_queued = false;
        take(turn);
    }
    plan_round(turns);
}

static void on_rested(UNUSED evutil_socket_t fd, UNUSED short what, void *context) {
    review(context);
}

void turns_init(struct turns *turns, struct event_base *base, void (*take_turn)(struct turn *)) {
    *turns = (struct turns){take_turn, .next_round = must(evtimer_new(base, on_round, turns))};
    TAILQ_INIT(&turns->waiting);
}

void turns_done(struct turns *turns) {
    event_free(turns->next_round);
}

void time_share_init(struct time_share *share, struct turns *turns) {
    struct event_base *base = event_get_base(turns->next_round);

    *share = (struct time_share){turns, .rest = must(evtimer_new(base, on_rested, share))};
    TAILQ_INIT(&share->waiting);
}

void time_share_done(struct time_share *share) {
    event_free(share->rest);
}

bool turn_ask(struct turn *turn) {
    struct time_share *share = turn->share;
    bool was_holding = share->holder == turn;

    if (was_holding)
        share->holder = NULL;
    if (may_go(share) && TAILQ_EMPTY(&share->waiting) && TAILQ_EMPTY(&share->turns->waiting) &&
        share->turns->spent_s < ROUND_S) {
        take(turn);
        return true;
    }
    turn_again(turn, was_holding);
    return false;
}

void turn_again(struct turn *turn, bool goes_on) {
    if (!turn->is_queued && goes_on)
        TAILQ_INSERT_HEAD(&turn->share->waiting, turn, link);
    else if (!turn->is_queued)
        TAILQ_INSERT_TAIL(&turn->share->waiting, turn, link);
    turn->is_queued = true;
    review(turn->share);
}

void turn_hold(struct turn *turn) {
    turn->share->holder = turn;
    review(turn->share);
}

void turn_cancel(struct turn *turn) {
    if (turn->is_queued)
        TAILQ_REMOVE(&turn->share->waiting, turn, link);
    turn->is_queued = false;
    if (turn->share->holder == turn)
        turn->share->holder = NULL;
    review(turn->share);
}
