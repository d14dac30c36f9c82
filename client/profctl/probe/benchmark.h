/* One core's speed. */
#pragma once

/* Higher is faster, and only ratios matter. It takes a few seconds. */
double benchmark_score(void);
