/* Finds the user that this machine's Slurm controller runs as, and so its submit hook. */
#pragma once

/* Calls `take` with the SlurmUser of $SLURM_CONF, or else of each slurm.conf in a usual place.
 * A file that cannot be read is logged, since Slurm's files must not keep profd from starting. */
void slurm_user_find(void (*take)(void *context, const char *name), void *context);
