/* Goes on training the networks on the site's own runs, in batches.
 *
 * One user fills only a small part of a batch, a step is as large as its batch is full, and every
 * step also draws the weights back to where they started. So no one user has much pull. */
#pragma once

#include "common/predictor/estimate.h"
#include "common/predictor/optimizer.h"

struct site_training {
    const union network *start;
    union network network, gradient;
    struct optimizer optimizer;

    /* Of the batch. */
    size_t offered, taken;
    uint64_t pullers[BATCH_RUNS];
};

const union network *site_network(const struct predictor *predictor, enum quantity quantity);

/* For a predictor that has not trained yet. It borrows the network. */
void site_training_start_from(struct predictor *predictor, enum quantity quantity,
                              const union network *network);

/* The forecast must have neighbours, and be the latest that the network gave. */
void site_training_offer(struct predictor *predictor, const struct forecast *forecast,
                         struct outcome_seen seen, struct puller puller);

void serialize_site_training(struct serializer *serializer, struct predictor *predictor,
                             enum quantity quantity);
