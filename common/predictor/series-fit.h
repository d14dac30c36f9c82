/* Reading a task's kept runs in order of time: pauses, steps, outliers and noise. */
#pragma once

#include "common/predictor/series.h"

/* Leaves it empty. */
void series_done(struct series *series);

/* Of the memory that it points to. */
size_t series_bytes(const struct series *series);

/* Fits the series anew. */
void series_fit(struct series *series, enum quantity quantity, const struct ring *ring);

/* The sample has the quantity, and has just joined the ring. Fits anew only if that is due. */
void series_add(struct series *series, enum quantity quantity, const struct ring *ring,
                struct sample *sample);
