#include "daemon/server/peers.h"

#include <stdlib.h>

#include "common/base/alloc.h"
#include "common/base/system.h"
#include "daemon/system/name-service.h"

/* Accounts are made, renamed and reused while the daemon runs. */
#define NAME_LIFE_S 300

struct lookup {
    struct background_task background;
    uid_t uid;
    char *name;
};

void peers_done(struct peers *peers) {
    for (struct peer *peer = peers->first, *next; peer; peer = next) {
        next = peer->next;
        background_task_release(peer->lookup);
        time_share_done(&peer->share);
        free(peer->name);
        free(peer);
    }
    intmap_done(&peers->by_uid);
    peers->first = NULL;
}

struct peer *peers_find(struct peers *peers, uid_t uid, struct turns *turns) {
    // NOLINTNEXTLINE(performance-no-int-to-ptr)
    struct peer *peer = (struct peer *)(uintptr_t)intmap_get(&peers->by_uid, uid);
    if (peer)
        return peer;

    peer = xcalloc(1, sizeof *peer);
    *peer = (struct peer){.uid = uid, .next = peers->first};
    TAILQ_INIT(&peer->connections);
    time_share_init(&peer->share, turns);
    intmap_put(&peers->by_uid, uid, (uintptr_t)peer);
    return peers->first = peer;
}

static int look_up(struct background_task *background, UNUSED struct store *store) {
    struct lookup *lookup = (struct lookup *)background;

    lookup->name = account_name(lookup->uid);
    return 0;
}

static void lookup_done(struct background_task *background) {
    free(((struct lookup *)background)->name);
}

static void take_name(void *waiter) {
    struct peer *peer = waiter;
    struct lookup *lookup = (struct lookup *)TAKE(peer->lookup);

    /* A name service that is down must not turn a known user into a number. */
    if (lookup->name && !(peer->name && lookup->name[strspn(lookup->name, "0123456789")] == '\0')) {
        free(peer->name);
        peer->name = TAKE(lookup->name);
    }
    peer->named_at_s = system_uptime_s();
    background_task_release(&lookup->background);
    peer->on_named(peer);
}

void peer_refresh_name(struct peer *peer, struct workers *workers,
                       void (*on_named)(struct peer *)) {
    if (peer->lookup || (peer->name && system_uptime_s() - peer->named_at_s < NAME_LIFE_S))
        return;

    struct lookup *lookup = xcalloc(1, sizeof *lookup);
    *lookup = (struct lookup){{look_up, .done = lookup_done, .wake = take_name, .waiter = peer},
                              peer->uid};
    peer->lookup = &lookup->background;
    peer->on_named = on_named;
    workers_start(workers, peer->lookup);
}

struct caller peer_as_caller(const struct peer *peer, const struct config *config) {
    const struct account *admin = account_list_find_uid(&config->admins, peer->uid);
    /* By name too, for an account that was made after the settings were read. */
    bool is_scheduler = account_list_find_uid(&config->schedulers, peer->uid) ||
                        (peer->name && account_list_find_name(&config->schedulers, peer->name));

    return (struct caller){admin ? admin->name : peer->name, admin, is_scheduler};
}

bool peer_is_ordinary(const struct peer *peer, const struct config *config) {
    struct caller caller = peer_as_caller(peer, config);

    return !caller.trusted && !caller.is_scheduler;
}
