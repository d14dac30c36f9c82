#include "common/predictor/calibration.h"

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
