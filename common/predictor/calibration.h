/* Online calibration: bounds that are missed more often than promised grow wider, for the task and
 * for the whole site. Each part starts at 0, and their total multiplies the confidence's logit. */
#pragma once

#include "common/predictor/constants.h"

double calibration_total(double site, double task);

/* Each returns the part after a bound of that confidence held or was missed. */
double calibration_of_task(double before, double confidence, bool missed);
double calibration_of_site(double before, enum quantity quantity, double confidence, bool missed);
