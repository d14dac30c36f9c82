#include "common/predictor/calibration.h"

double calibration_total(enum quantity quantity, double site, double user, double task) {
    return fmin(MAX_CALIBRATION, base_calibration[quantity] + site + user + task);
}

/* Sums to nothing where bounds are missed as often as they promise. */
static double push(double confidence, bool missed) {
    return missed - (1 - confidence);
}

double calibration_of_task(double before, double confidence, bool missed) {
    return clamp(before + TASK_STEP * push(confidence, missed), MIN_TASK_CALIBRATION,
                 MAX_TASK_CALIBRATION);
}

void calibrate_site(struct predictor *predictor, enum quantity quantity, struct puller puller,
                    double *user, double confidence, bool missed) {
    struct pulls *pulls = &predictor->calibration_pulls[quantity];
    double *site = &predictor->calibration[quantity];
    double step = site_step[quantity] * push(confidence, missed);

    /* Bounds that hold first undo what the user's own misses added. */
    if (user && step < 0 && *user > 0) {
        *user = fmax(0, *user + step);
        return;
    }

    /* A user who is alone loses nothing by this limit, so it holds from the start. */
    puller.is_alone = false;
    step = clamp(step, -*site, MAX_SITE_CALIBRATION - *site);

    double share =
        pulls_allow(pulls, puller, *site, step, missed ? WIDENING_REACH : NARROWING_REACH);
    pulls_record(pulls, puller, *site, step, share);
    *site += share * step;
    if (user)
        *user = clamp(*user + (1 - share) * step, 0, MAX_SITE_CALIBRATION);
}
