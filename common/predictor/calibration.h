/* Online calibration: bounds that are missed more often than promised grow wider, for the task, the
 * user and the site. Each part starts at 0, and their total multiplies the confidence's logit. */
#pragma once

#include "common/predictor/constants.h"

double calibration_total(enum quantity quantity, double site, double user, double task);

/* Returns the part after a bound of that confidence held or was missed. */
double calibration_of_task(double before, double confidence, bool missed);

/* Moves the site's part as far as the puller may. The user's, unless it is NULL, takes the rest. */
void calibrate_site(struct predictor *predictor, enum quantity quantity, struct puller puller,
                    double *user, double confidence, bool missed);
