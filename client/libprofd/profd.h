/* libprofd: asks profd what a task will cost, and tells it what tasks did cost.
 *
 * Calls return 0 or a negative errno, and write `ret` only on success. A handle serves one thread
 * at a time. Members have the names and meanings that they have in the protocol, and what is absent
 * or unknown is NULL or NaN.
 *
 * Later releases add members to the ends of these structs. So start those that you fill from their
 * _INIT macros, and reach those that you get only through the pointers given. */
#ifndef PROFD_H
#define PROFD_H

#include <math.h>
#include <stdbool.h>
#include <stddef.h>

#ifdef __cplusplus
extern "C" {
#endif

struct profd;

struct profd_question {
    size_t struct_size;
    const char *task, *node, *partition, *user;
    double size, cores, gpus, node_count, requested_s, requested_bytes;
    double confidence, elapsed_s;
    const char *script_hash;
    double submitted_at;
    const char *account, *work_dir;
    double mhz;
};

#define PROFD_QUESTION_INIT                                                                        \
    {                                                                                              \
        sizeof(struct profd_question), NULL, NULL, NULL, NULL, NAN, NAN, NAN, NAN, NAN, NAN, NAN,  \
            NAN, NULL, NAN, NULL, NULL, NAN                                                        \
    }

struct profd_predicted_phase {
    const char *name;
    double duration_s, duration_bound_s, threads, sent_bytes, received_bytes;
    double load, power_w, energy_j;
};

struct profd_prediction {
    const char *task, *node, *partition;
    const char *basis; /* "measured", "converted", "similar", or "none" if it has no figures */
    const char *power_basis;
    double runs, confidence, cores, node_count;
    double duration_s, duration_bound_s, memory_bytes, memory_bound_bytes;
    double busy_cores, load, power_w, energy_j, added_energy_j;
    const struct profd_predicted_phase *const *phases;
    size_t n_phases;
    const char *const *notes;
    size_t n_notes;

    /* Only in a ranking, where `node` is a class: a hostlist of its nodes, and their number. */
    const char *nodes;
    double node_total;

    double limit_s, limit_bytes; /* at which the job can be killed */

    /* Only from profd_query_many() with the member "error": why the job has no answer. */
    int error; /* a negative errno, or 0 */
    const char *error_message;
};

struct profd_predictions {
    const struct profd_prediction *const *predictions; /* in the order of the questions */
    size_t n_predictions;
};

struct profd_rank_options {
    size_t struct_size;
    const char *nodes; /* a hostlist */
    const char *by;    /* "time", "energy" or "edp" */
    double deadline_s, max_power_w, limit;
};

#define PROFD_RANK_OPTIONS_INIT                                                                    \
    { sizeof(struct profd_rank_options), NULL, NULL, NAN, NAN, NAN }

struct profd_exclusion {
    const char *node, *nodes, *reason;
    double node_total, needed, available;
};

struct profd_ranking {
    const char *task, *by;
    const struct profd_prediction *const *ranking; /* best first */
    size_t n_ranking;
    const struct profd_exclusion *const *excluded;
    size_t n_excluded;
};

struct profd_phase {
    size_t struct_size;
    const char *name;
    double duration_s, cpu_s, mpi_s, threads;
    double peak_memory_bytes, sent_bytes, received_bytes, energy_j;
};

#define PROFD_PHASE_INIT                                                                           \
    { sizeof(struct profd_phase), NULL, NAN, NAN, NAN, NAN, NAN, NAN, NAN, NAN }

struct profd_run {
    size_t struct_size;
    const char *task, *id, *node, *user;
    const char *outcome; /* "ok", "timeout", "oom", "failed" or "cancelled" */
    const struct profd_phase *phases;
    size_t n_phases;
    double size, cores, gpus, node_count, requested_s, requested_bytes;
    double duration_s, cpu_s, mpi_s, threads;
    double peak_memory_bytes, sent_bytes, received_bytes, energy_j;
    double ended_at, issued_bound_s, issued_bound_bytes, confidence;
    const char *recorded_by; /* "scheduler" or "wrapper" */
    const char *script_hash;
    double submitted_at;
    const char *account, *work_dir, *partition;
    double mhz, gpu_s;
};

#define PROFD_RUN_INIT                                                                             \
    {                                                                                              \
        sizeof(struct profd_run), NULL, NULL, NULL, NULL, NULL, NULL, 0, NAN, NAN, NAN, NAN, NAN,  \
            NAN, NAN, NAN, NAN, NAN, NAN, NAN, NAN, NAN, NAN, NAN, NAN, NAN, NULL, NULL, NAN,      \
            NULL, NULL, NULL, NAN, NAN                                                             \
    }

struct profd_receipt {
    const char *task, *id;
    bool duplicate;
};

/* Makes a handle, which connects when a call needs it. A NULL path stands for $PROFD_SOCKET, or
 * else the usual socket. Gives NULL and sets errno if the timeout is not above 0 or memory is out.
 */
struct profd *profd_new(const char *socket_path, double timeout_s);
void profd_free(struct profd *profd);

/* The longest that each later call may take, connecting included. It may be INFINITY. */
int profd_set_timeout(struct profd *profd, double timeout_s);

/* Why the latest call failed, or "". It lasts until the next call on the handle. */
const char *profd_error(const struct profd *profd);

int profd_query(struct profd *profd, const struct profd_question *question,
                struct profd_prediction **ret);

/* `members` names the members to fill in, and NULL ends it. If it is NULL, all but the phases are.
 */
int profd_query_many(struct profd *profd, const struct profd_question *questions,
                     size_t n_questions, const char *const *members,
                     struct profd_predictions **ret);

/* `options` may be NULL. */
int profd_rank(struct profd *profd, const struct profd_question *question,
               const struct profd_rank_options *options, struct profd_ranking **ret);

/* One call records the run at most once. To call again after a failure, give the run an id. */
int profd_observe(struct profd *profd, const struct profd_run *run, struct profd_receipt **ret);

/* Any other method. `params` is the text of a JSON object, or NULL; the result is such text too. */
int profd_call(struct profd *profd, const char *method, const char *params, char **ret);

/* Frees what a call gave in `ret`, with all that it points to. A result may outlive its handle.
 * Pass NULL as `ret` if you do not want one. */
void profd_result_free(void *result);

/* The release of the library that was loaded, such as "0.1.0". */
const char *profd_version(void);

#ifdef __cplusplus
}
#endif

#endif
