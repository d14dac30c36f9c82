/* The protocol's records, from JSON to the model's structs. What is decoded borrows from the JSON.
 *
 * The log is read back through these decoders, so they may come to accept more but never less. */
#pragma once

#include "common/model/model.h"
#include "common/nodes/convert.h"
#include "common/records/hostlist.h"
#include "common/wire/field.h"

extern const struct field measure_fields[];    /* of union measures, in the order of enum measure */
extern const struct field request_fields[];    /* of union job_request */
extern const struct field submission_fields[]; /* of struct submission */
extern const struct field spec_fields[];       /* of union spec */
extern const struct field load_field[], clock_field[]; /* of a double */

/* A run has these, which include the submission's, and the request's and the measures. */
extern const struct field run_own_fields[];
/* And this, which says what to do with it. */
extern const struct field replace_field[];

/* Sets up the run; run_done() is due whatever the result. */
int run_decode(json_t *json, struct run *run, struct error *error);

/* The same for an event, which may have `id_hash` and `class` in place of `id` and `node`. */
int stored_run_decode(json_t *json, struct run *run, struct error *error);

/* An id_key() as text. */
#define ID_HASH_SIZE 17
void id_hash_encode(uint64_t key, char text[static ID_HASH_SIZE]);
int id_hash_decode(const char *text, uint64_t *ret, struct error *error);

/* NULL for OUTCOME_UNSTATED. */
extern const char *const outcome_names[N_OUTCOMES];

/* The fields that erasing a run's user removes too. NULL ends them, and some may be "". */
extern const char *const personal_fields[];

/* Checks the fields that are given beside a trace. */
int run_check_fields_for_trace(json_t *fields, struct error *error);

/* Gives a record the phases and progress of the run, and its id and figures where it has none. */
void run_fill_json(json_t *record, const struct run *run);
json_t *phase_to_json(const struct phase *phase);

/* One record for two of the same run, as the daemon would join them. */
json_t *run_records_join(json_t *first, json_t *second);

/* Refuses 1: a bound that never fails would be infinite. */
int confidence_check(double confidence, struct error *error);

/* Beside a run's fields, `trace.stream` takes these, for traces that do not say. */
extern const struct field stream_own_fields[];

struct ranks_given {
    double rank, ranks;
};

/* A node record has these and the specification's. */
extern const struct field node_own_fields[];

struct node_record {
    struct hostlist names;
    struct node_update update;
};

/* The record must be zeroed; node_record_done() is due whatever the result. */
int node_record_decode(json_t *json, struct node_record *record, struct error *error);
void node_record_done(struct node_record *record);

/* `text` is a hostlist, or NULL if the field was absent. */
int node_names_decode(const char *text, struct hostlist *names, struct error *error);

/* Refuses figures that contradict each other. */
int spec_check(const union spec *spec, struct error *error);

/* The node that a question is about. It may point into itself, so it must not be copied. */
struct target {
    const char *name;               /* NULL if it has none */
    const struct node_class *class; /* NULL if no node was given */
    const struct node_class *like;
    struct node_class imagined;
};

/* From a name, or from the fields of a node that does not exist. `json` may be NULL. */
int target_decode(const char *field, json_t *json, const struct fleet *fleet, struct target *target,
                  struct error *error);

/* A query has these, which include the submission's, and the request's. */
extern const struct field query_own_fields[];

struct query {
    struct question question;
    json_t *node;
    const char *script_hash;
    bool phases;
    struct target target; /* last, since all before it may be copied */
};

void query_init(struct query *query);
/* Checks the decoded fields, and gives the question what follows from them. */
int query_complete(struct query *query, struct error *error);
/* The same, and finds the node. */
int query_resolve(struct query *query, const struct fleet *fleet, struct error *error);
int query_decode(json_t *json, const struct fleet *fleet, struct query *query, struct error *error);

/* Refuses what is not an array of at most LIMIT_PHASES items. */
int phases_check(const json_t *json, struct error *error);

/* A phase for `convert`: a run's or a prediction's. */
int measured_phase_decode(json_t *json, struct measured_phase *phase, struct error *error);

extern const char *const power_scope_names[N_POWER_SCOPES];

struct reading_record {
    const char *node;
    struct power_reading reading; /* without its time */
};

int reading_record_decode(json_t *json, struct reading_record *record, struct error *error);

/* From parameters that have a task and nothing else. */
int task_name_decode(json_t *json, const char **ret, struct error *error);
