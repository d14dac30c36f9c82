/* The few of a task's old runs that needed the most, so that a limit never forgets them. */
#pragma once

#include "common/predictor/learned.h"

/* Keeps a sample that leaves the task's other rings, if it is among them. */
void extremes_offer(struct task *task, struct sample *sample);
