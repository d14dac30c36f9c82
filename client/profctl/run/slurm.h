/* What Slurm's variables say of the job that this process is in. One that makes no sense is
 * ignored. */
#pragma once

#include "common/base/buffer.h"
#include "common/wire/json.h"

bool slurm_is_around(void);

/* False in the shell that salloc starts on a login node. */
bool slurm_is_on_compute_node(void);

/* The highest clock that --cpu-freq asks for, or UNKNOWN if it gives no number. */
double slurm_requested_mhz(void);

/* Gives a run the cores, GPUs, nodes and limits that it lacks. */
void slurm_fill_json(json_t *record);

/* When the job's time is up, in Unix time, or UNKNOWN. */
double slurm_end_time(void);

/* Appends the id that the job has when it is imported from sacct. Returns false outside a job. */
bool slurm_job_id(struct buffer *id);

/* False for one of several tasks that srun has started, or one on a job of several nodes. */
bool slurm_may_be_whole_job(void);

/* May be NULL. */
const char *slurm_account(void);

/* Whether it is the folder that Slurm records for the job. A job is told only where it was
 * submitted, so after a cd or with --chdir the answer is no. */
bool slurm_is_job_folder(const char *folder);
