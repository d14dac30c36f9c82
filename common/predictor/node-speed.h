/* Learns how fast classes are from runs of the same work on two of them. */
#pragma once

#include "common/predictor/learned.h"

/* Compares the run with the task's newest run of the same work on another class. */
void node_speed_learn(const struct task *task, const struct sample *sample);
