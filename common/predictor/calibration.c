#include "common/predictor/calibration.h"

/* Below 1, since the margin already widens a bound beyond its votes. */
#define BASE_CALIBRATION 0.7
#define MAX_CALIBRATION 3.0

#define TASK_STEP 0.1
#define MAX_TASK_CALIBRATION 2.0

/* A burst of slow runs hits the whole site, while memory is mostly each task's own affair. The
 * site's caution may build up past what has any effect, so that a burst is remembered. */
static const double site_step[N_QUANTITIES] = {[QUANTITY_TIME] = 0.02, [QUANTITY_MEMORY] = 0.01};
#define MAX_SITE_CALIBRATION 15.0

double calibration_total(double site, double task) {
    return fmin(MAX_CALIBRATION, BASE_CALIBRATION + site + task);
}

/* Sums to nothing where bounds are missed as often as they promise. */
static double push(double confidence, bool missed) {
    return missed - (1 - confidence);
}

double calibration_of_task(double before, double confidence, bool missed) {
    return clamp(before + TASK_STEP * push(confidence, missed), 0, MAX_TASK_CALIBRATION);
}

double calibration_of_site(double before, enum quantity quantity, double confidence, bool missed) {
    return clamp(before + site_step[quantity] * push(confidence, missed), 0, MAX_SITE_CALIBRATION);
}
