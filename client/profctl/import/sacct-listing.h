/* Makes runs of what sacct lists: a row for each attempt of a job, followed by its steps. Its text
 * and its JSON both come through here, and so give the same runs. */
#pragma once

#include "client/profctl/import/sacct-job.h"

struct sacct_listing {
    struct import_file *import;
    const struct sacct_row *input; /* where the reader puts each row */
    char *site_pattern;
    const char *pattern; /* within that, for these columns; NULL if --set names the task */
    size_t named_jobs, commented_jobs;
    size_t jobs_without_peak;
    const char *lacking_column; /* for the last of those */
    bool has_ids_of_parts;      /* of arrays or heterogeneous jobs, for want of JobIDRaw */
    json_t *first_gpu_starts;   /* by cluster */

    /* The job whose steps are being read. It has no record if it is left out. */
    struct buffer job_id, node_list;
    struct sacct_job job;
    struct row row;
    char *former_task; /* the row's */
};

/* sacct_listing_done() is due whatever the result. */
int sacct_listing_init(struct sacct_listing *listing, struct import_file *import,
                       const struct sacct_row *input, struct error *error);
void sacct_listing_done(struct sacct_listing *listing);

/* Due before a job whose columns may be others. Fails if they are too few to make runs of. */
int sacct_listing_take_columns(struct sacct_listing *listing, struct error *error);
bool sacct_listing_needs_comment(const struct sacct_listing *listing);

/* These two fail only if the reading has to stop. The row of a job ends the one before. */
int sacct_listing_take_row(struct sacct_listing *listing, size_t line, struct error *error);
int sacct_listing_end_job(struct sacct_listing *listing, struct error *error);

/* Of what the columns cannot show, and at the end of what was left out. */
void sacct_listing_warn_of_gaps(const struct sacct_listing *listing);
void sacct_listing_warn_of_losses(const struct sacct_listing *listing);
