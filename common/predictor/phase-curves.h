/* A curve over widths for each phase of a task, so that communication can grow while computation
 * shrinks. */
#pragma once

#include "common/predictor/width-curve.h"

/* Whether runs of these sizes divide their time alike. Either may be UNKNOWN. */
bool sizes_share_phases(double a, double b);

/* Each of `runs` is the whole of that sample. A phase has its share of that, and runs that lack the
 * phase are left out. Returns false if it never took any time. */
bool phase_curve_fit(struct width_curve *curve, const char *name,
                     const struct sample *const *samples, const struct width_run *runs,
                     size_t count);

/* The law of the whole, as the sum of its phases'. A small phase that grows shows there long before
 * it does in the total. Returns false unless all runs have phases and like sizes. */
bool phase_curves_sum_laws(const struct sample *const *samples, const struct width_run *runs,
                           size_t count, struct width_law *ret);
