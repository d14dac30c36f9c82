/* One file of a trace arriving over a connection, and what its request said about the run. */
#pragma once

#include "common/model/model.h"
#include "daemon/jobs/live-jobs.h"
#include "daemon/jobs/supervised-jobs.h"

struct stream;

/* What became of a stream. */
struct verdict {
    const char *id; /* may be NULL; borrowed */
    bool complete;  /* the file reached its end */
    bool recorded, duplicate;
    bool resend; /* the job will be read rightly if all its files come again */
    bool held;   /* it is whole, and waits for its wrapper's record */
    size_t missing_ranks;
};

/* Checks the parameters of `trace.stream`. An ordinary user may have `most_jobs`. */
int stream_new(struct live_jobs *live, json_t *params, const struct caller *caller,
               double most_jobs, struct stream **ret, struct error *error);

/* Whatever it brought is dropped, unless it was finished. */
void stream_free(struct stream *stream);

int stream_feed(struct stream *stream, const void *bytes, size_t length, struct error *error);

/* At the end of the input. If the job is whole now, `ret` gets the parameters of the `observe` that
 * records it, and else stays as it is. */
int stream_finish(struct stream *stream, json_t **ret, struct error *error);

/* Takes the finished run, and leaves NULL, if it has to wait for a wrapper's record. */
void stream_await_wrapper(struct stream *stream, struct supervised_jobs *supervised,
                          const struct model *model, json_t **run);

/* For a stream that has finished without a run. The job's last open stream hands over the ranks of
 * all, so that a node's ranks share an event. */
void stream_hand_over(struct stream *stream, const struct model *model, part_taker take,
                      void *context);

/* For a stream that has failed or has finished without a run. */
struct verdict stream_verdict(const struct stream *stream, const struct model *model);
