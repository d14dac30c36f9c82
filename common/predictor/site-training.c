#include "common/predictor/site-training.h"

#include <stdlib.h>

#include "common/base/alloc.h"

void predictor_done(struct predictor *predictor) {
    for (enum quantity quantity = 0; quantity < N_QUANTITIES; quantity++)
        free(predictor->training[quantity]);
    free(predictor->gpu_table);
}

const union network *site_network(const struct predictor *predictor, enum quantity quantity) {
    const struct site_training *training = predictor->training[quantity];

    return training ? &training->network : &trained_networks[quantity];
}

void site_training_start_from(struct predictor *predictor, enum quantity quantity,
                              const union network *network) {
    struct site_training *training = predictor->training[quantity] = xcalloc(1, sizeof *training);

    training->start = network;
    training->network = *network;
}

static size_t count_taken(const struct site_training *training, struct puller puller) {
    size_t count = 0;

    for (size_t i = 0; i < training->taken; i++)
        count += training->pullers[i] == puller.key;
    return count;
}

static void take_step(struct site_training *training) {
    float fullness = (float)training->taken / BATCH_RUNS;

    gradient_clip(&training->gradient, MOST_GRADIENT);
    optimizer_step(&training->optimizer, &training->network, &training->gradient,
                   SITE_RATE * fullness);
    for (size_t i = 0; i < N_WEIGHTS; i++)
        training->network.weights[i] +=
            SITE_DECAY * (training->start->weights[i] - training->network.weights[i]);
    training->gradient = (union network){0};
    training->offered = training->taken = 0;
}

void site_training_offer(struct predictor *predictor, const struct forecast *forecast,
                         struct outcome_seen seen, struct puller puller) {
    enum quantity quantity = forecast->neighbours.quantity;

    if (!predictor->training[quantity])
        site_training_start_from(predictor, quantity, &trained_networks[quantity]);

    /* Steady tasks all teach the same, and training is a tenth of a write, so they count as one. */
    if (known(forecast->neighbours.steady_level) && !forecast->neighbours.has_user)
        puller.key = 0;

    struct site_training *training = predictor->training[quantity];
    if (count_taken(training, puller) < USER_RUNS_PER_BATCH) {
        struct outputs slopes;

        mixture_find_slopes(&forecast->mixture, &forecast->features, seen, 1.0F / BATCH_RUNS,
                            &slopes);
        network_add_gradient(&training->network, &forecast->features, &forecast->hidden, &slopes,
                             &training->gradient);
        training->pullers[training->taken++] = puller.key;
    }
    if (++training->offered == BATCH_RUNS)
        take_step(training);
}

static void serialize_network(struct serializer *serializer, union network *network) {
    for (size_t i = 0; i < N_WEIGHTS; i++) {
        double weight = network->weights[i];

        SERIALIZE_FIGURES(serializer, &weight);
        network->weights[i] = (float)weight;
    }
}

void serialize_site_training(struct serializer *serializer, struct predictor *predictor,
                             enum quantity quantity) {
    if (!serialize_number(serializer, predictor->training[quantity] != NULL, true))
        return;
    if (serializer_reads(serializer))
        site_training_start_from(predictor, quantity, &trained_networks[quantity]);

    struct site_training *training = predictor->training[quantity];
    serialize_network(serializer, &training->network);
    serialize_network(serializer, &training->gradient);
    serialize_network(serializer, &training->optimizer.mean);
    serialize_network(serializer, &training->optimizer.mean_square);
    SERIALIZE_NUMBER(serializer, training->optimizer.steps);
    SERIALIZE_UP_TO(serializer, training->offered, BATCH_RUNS - 1);
    SERIALIZE_UP_TO(serializer, training->taken, training->offered);
    for (size_t i = 0; i < training->taken; i++)
        SERIALIZE_NUMBER(serializer, training->pullers[i]);
}
