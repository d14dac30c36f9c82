/* An energy counter that wraps. */
#pragma once

/* More than one package or its memory can draw. */
#define COUNTER_MAX_W 1000

/* The joules between two values of the counter. UNKNOWN if it had time to go all the way round, or
 * if it was reset. */
double counter_energy_j(double before_uj, double after_uj, double range_uj, double elapsed_s);
