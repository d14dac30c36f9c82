#include "common/predictor/calibration.h"

/* Below 1, since the margin already widens a bound beyond its votes. */
#define BASE_CAUTION 0.7
#define MAX_CAUTION 3.0

#define TASK_STEP 0.1
#define MAX_TASK_CAUTION 2.0

/* A burst of slow runs hits the whole site, while memory is mostly each task's own affair. The
 * site's caution may build up past what has any effect, so that a burst is remembered. */
static const double site_step[N_QUANTITIES] = {[QUANTITY_TIME] = 0.02, [QUANTITY_MEMORY] = 0.01};
#define MAX_SITE_CAUTION 15.0

double caution_total(double site, double task) {
    return fmin(MAX_CAUTION, BASE_CAUTION + site + task);
}

/* Sums to nothing where bounds are missed as often as they promise. */
static double push(double confidence, bool missed) {
    return missed - (1 - confidence);
}

double caution_of_task(double before, double confidence, bool missed) {
    return clamp(before + TASK_STEP * push(confidence, missed), 0, MAX_TASK_CAUTION);
}

double caution_of_site(double before, enum quantity quantity, double confidence, bool missed) {
    return clamp(before + site_step[quantity] * push(confidence, missed), 0, MAX_SITE_CAUTION);
}
