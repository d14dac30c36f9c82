/* From the daemon to the stream. It publishes three things in turn: the daemon's new events, old
 * ones that the stream or a replica lacks, and for --resync copies of the other stores' events. */
#pragma once

#include "client/relay/packer.h"
#include "client/relay/rate-limit.h"
#include "client/relay/retry.h"
#include "client/relay/sender.h"

enum cargo {
    CARGO_NEWS,
    CARGO_REPEATS,
    CARGO_COPIES,
    N_CARGOES,
};

struct publisher {
    struct store *store;
    struct packer packer;
    struct sender sender;
    struct mailbox requests;
    struct retry retry;

    struct parcel parcel; /* under way, unless its text is empty */
    enum cargo cargo;     /* its kind, or that of the last */

    struct ranges repeats;
    bool is_one_of_many; /* so it must leave the broker to the others between repeats */
    double repeat_due_s, announcement_due_s;
    bool is_copying;
    size_t next_announced; /* how far back among the earlier origins */
};

void publisher_init(struct publisher *publisher, struct store *store, bool publish_only);
void publisher_done(struct publisher *publisher);

int publisher_attach(struct publisher *publisher, const struct broker *broker, struct error *error);
void publisher_detach(struct publisher *publisher);

/* Publishes all of the daemon's own events again. */
void publisher_repeat_all(struct publisher *publisher, struct rate_limit rate);

/* The same, and every other store's too. */
void publisher_resync(struct publisher *publisher);
bool publisher_is_resyncing(const struct publisher *publisher);

/* It tries again by itself after -ECOMM. -ESTALE means that the stream has lost messages. */
int publisher_work(struct publisher *publisher, struct rate_limit rate, struct poll_set *polled,
                   struct error *error);
