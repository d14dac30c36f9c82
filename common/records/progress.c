#include "common/records/progress.h"

double progress_share_at(const struct progress *progress, double steps) {
    double before = 0;

    for (int knot = 0; knot < PROGRESS_KNOTS; knot++) {
        if (progress->steps[knot] >= steps && steps > before)
            return (knot + (steps - before) / (progress->steps[knot] - before)) / PROGRESS_KNOTS;
        before = progress->steps[knot];
    }
    return steps > 0 ? 1 : 0;
}
