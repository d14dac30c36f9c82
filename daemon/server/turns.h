/* Shares the event loop among ordinary users.
 *
 * All of them together get one short round, and then the loop looks at its sockets again. So an
 * admin or a scheduler waits for one round, however many users and connections are busy. Within the
 * rounds, users take turns, and so do each user's connections. */
#pragma once

#include <event2/event.h>
#include <stdbool.h>
#include <sys/queue.h>

/* A connection's. Set `share`, and zero the rest. */
struct turn {
    struct time_share *share;
    TAILQ_ENTRY(turn) link;
    bool is_queued;
};

/* A user's. */
struct time_share {
    struct turns *turns;
    TAILQ_ENTRY(time_share) link;
    bool is_queued;
    TAILQ_HEAD(, turn) waiting;
    const struct turn *holder; /* see turn_hold() */
    struct event *rest;        /* pending while the user has to pause */
};

struct turns {
    void (*take)(struct turn *turn); /* may cancel any turn */
    TAILQ_HEAD(, time_share) waiting;
    struct event *next_round;
    double spent_s; /* of this round */
    double rests_end_s;
};

void turns_init(struct turns *turns, struct event_base *base, void (*take)(struct turn *));
void turns_done(struct turns *turns);

void time_share_init(struct time_share *share, struct turns *turns);
void time_share_done(struct time_share *share);

/* Takes the turn at once if nobody is waiting and the round has time left. Returns false if it has
 * to wait instead. */
bool turn_ask(struct turn *turn);

/* For a turn that left work. If it `goes_on` with one request, the user's others wait for that. */
void turn_again(struct turn *turn, bool goes_on);

/* The user's other turns wait until this one is asked for again, or cancelled. */
void turn_hold(struct turn *turn);

void turn_cancel(struct turn *turn);
