/* Makes messages of the daemon's log, a page to each. */
#pragma once

#include "client/relay/log.h"
#include "client/relay/store.h"
#include "common/base/buffer.h"

struct packer {
    struct store *store;
    bool strips_bounds;
    struct throttle throttle;
    bool is_watching;

    json_t *copied_to, *edition; /* the log's position and its edition; NULL at the start */
};

/* An empty text means that there is nothing to send. */
struct parcel {
    struct buffer text;
    struct range range; /* of the daemon's own events */
    json_t *next;       /* of copies: where the next page starts, or NULL after the last */
};

void packer_done(struct packer *packer);
void parcel_done(struct parcel *parcel);

/* What the daemon has recorded after `published_seq`. If that is nothing yet, call again once the
 * store's `watch` has input. */
int packer_take_news(struct packer *packer, struct parcel *parcel, struct error *error);

/* The daemon's own events in that range, or in the start of it. */
int packer_take_own(struct packer *packer, struct range range, struct parcel *parcel,
                    struct error *error);

/* The other stores' events in the page after `copied_to`. */
int packer_take_copies(struct packer *packer, struct parcel *parcel, struct error *error);
