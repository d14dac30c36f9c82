/* Bounds how far one source of evidence can move a figure that everyone shares. Alone it has a
 * small reach. Beyond that, it can take the figure only as far as another source has tried to. */
#pragma once

#include "common/base/serializer.h"

/* A source is forgotten once this many others have pulled since it did. */
#define PULL_SOURCES 8

struct puller {
    uint64_t key;
    bool is_alone; /* nobody shares the figure with it yet, so nothing holds it back */
};

/* Of one figure, the latest first. All zeros has had none. */
struct pulls {
    size_t count;
    struct pull {
        uint64_t key;
        double moved;  /* the sum of its steps */
        double sought; /* where its latest step would have led */
    } items[PULL_SOURCES];
};

/* The share of a step, from 0 to 1, that the puller may take from where the figure is. */
double pulls_allow(const struct pulls *pulls, struct puller puller, double figure, double step,
                   double reach);

void pulls_record(struct pulls *pulls, struct puller puller, double figure, double step,
                  double share_taken);

/* For a source that is no longer alone. Returns the step that brings it back within reach. */
double pulls_rein_in(struct pulls *pulls, uint64_t key, double reach);

void serialize_pulls(struct serializer *serializer, struct pulls *pulls);
