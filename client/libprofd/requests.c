#include "client/libprofd/requests.h"

#include <inttypes.h>
#include <sys/random.h>

#include "client/libprofd/json-text.h"
#include "client/libprofd/member.h"
#include "client/libprofd/result.h"
#include "common/base/limits.h"

#define QUESTION(name) MEMBER(struct profd_question, name)
static const struct member question_members[] = {
    QUESTION(task),        QUESTION(node),
    QUESTION(partition),   QUESTION(user),
    QUESTION(size),        QUESTION(cores),
    QUESTION(gpus),        QUESTION(node_count),
    QUESTION(requested_s), QUESTION(requested_bytes),
    QUESTION(confidence),  QUESTION(elapsed_s),
    QUESTION(script_hash), QUESTION(submitted_at),
    QUESTION(account),     QUESTION(work_dir),
    QUESTION(mhz),         {0},
};

#define OPTION(name) MEMBER(struct profd_rank_options, name)
static const struct member option_members[] = {
    OPTION(nodes), OPTION(by), OPTION(deadline_s), OPTION(max_power_w), OPTION(limit), {0},
};

#define PHASE(name) MEMBER(struct profd_phase, name)
static const struct member phase_members[] = {
    PHASE(name),       PHASE(duration_s),
    PHASE(cpu_s),      PHASE(mpi_s),
    PHASE(threads),    PHASE(peak_memory_bytes),
    PHASE(sent_bytes), PHASE(received_bytes),
    PHASE(energy_j),   {0},
};

#define RUN(name) MEMBER(struct profd_run, name)
static const struct member run_members[] = {
    RUN(task),
    RUN(id),
    RUN(node),
    RUN(user),
    RUN(outcome),
    RUN(size),
    RUN(cores),
    RUN(gpus),
    RUN(node_count),
    RUN(requested_s),
    RUN(requested_bytes),
    RUN(duration_s),
    RUN(cpu_s),
    RUN(mpi_s),
    RUN(threads),
    RUN(peak_memory_bytes),
    RUN(sent_bytes),
    RUN(received_bytes),
    RUN(energy_j),
    RUN(ended_at),
    RUN(issued_bound_s),
    RUN(issued_bound_bytes),
    RUN(confidence),
    RUN(recorded_by),
    RUN(script_hash),
    RUN(submitted_at),
    RUN(account),
    RUN(work_dir),
    RUN(partition),
    RUN(mhz),
    RUN(gpu_s),
    {0},
};

/* A struct's sizes in the first release and in this one. */
struct layout {
    const char *name;
    const struct member *members;
    size_t first_size, size;
};

#define LAYOUT(tag, members, last_of_first_release)                                                \
    {                                                                                              \
#tag, members, offsetof(struct tag, last_of_first_release) + sizeof(double),               \
            sizeof(struct tag)                                                                     \
    }

static const struct layout question_layout = LAYOUT(profd_question, question_members, elapsed_s);
static const struct layout option_layout = LAYOUT(profd_rank_options, option_members, limit);
static const struct layout phase_layout = LAYOUT(profd_phase, phase_members, energy_j);
static const struct layout run_layout = LAYOUT(profd_run, run_members, confidence);

static int add_member(json_t *params, const struct member *member, const void *value,
                      struct error *error) {
    if (member->is_string) {
        const char *text = *(const char *const *)value;
        return text ? json_text_set_string(params, member->name, text, error) : 0;
    }

    double figure = *(const double *)value;
    if (isinf(figure))
        return error_set(error, -EINVAL, "%s must be finite, or NaN if absent", member->name);
    if (known(figure) && json_object_set_new(params, member->name, json_real(figure)) < 0)
        return out_of_memory(error);
    return 0;
}

/* A program built against an earlier release has a shorter struct, whose end must not be passed. */
static int add_struct(json_t *params, const struct layout *layout, const void *source,
                      struct error *error) {
    size_t size = source ? *(const size_t *)source : 0;
    int r = 0;

    if (size < layout->first_size)
        return error_set(error, -EINVAL, "a struct %s is needed, started from its _INIT macro",
                         layout->name);
    if (size > layout->size)
        return error_set(error, -EINVAL, "struct %s is uninitialised, or newer than libprofd %s",
                         layout->name, PROFD_VERSION);

    for (const struct member *member = layout->members; r == 0 && member->name; member++)
        if (member->offset < size)
            r = add_member(params, member, (const char *)source + member->offset, error);
    return r;
}

/* The array's stride is the size that its structs had when the caller was built. */
static int append_structs(json_t *list, const char *name, const struct layout *layout,
                          const void *structs, size_t count, struct error *error) {
    const char *next = structs;

    for (size_t i = 0; i < count; i++, next += *(const size_t *)structs) {
        json_auto_t *item = json_object();

        if (json_array_append(list, item) < 0)
            return out_of_memory(error);

        int r = add_struct(item, layout, next, error);
        if (r < 0)
            return error_prefix(error, r, "%s[%zu]: ", name, i);
    }
    return 0;
}

int request_add_question(json_t *params, const struct profd_question *question,
                         struct error *error) {
    return add_struct(params, &question_layout, question, error);
}

int request_list_questions(const struct profd_question *questions, size_t count, json_t **ret,
                           struct error *error) {
    json_auto_t *list = json_array();

    int r = list ? append_structs(list, "jobs", &question_layout, questions, count, error)
                 : out_of_memory(error);
    if (r == 0)
        *ret = TAKE(list);
    return r;
}

int request_list_members(const char *const *members, json_t **ret, struct error *error) {
    json_auto_t *list = json_array();

    if (!list)
        return out_of_memory(error);
    for (; *members; members++) {
        json_auto_t *name = NULL;

        int r = json_text_new_string("a member's name", *members, &name, error);
        if (r < 0)
            return r;
        if (json_array_append(list, name) < 0)
            return out_of_memory(error);
    }
    *ret = TAKE(list);
    return 0;
}

int request_add_rank_options(json_t *params, const struct profd_rank_options *options,
                             struct error *error) {
    return add_struct(params, &option_layout, options, error);
}

static int add_phases(json_t *params, const struct profd_run *run, struct error *error) {
    if (run->n_phases > LIMIT_PHASES)
        return error_set(error, -E2BIG, "n_phases is over the limit of %d", LIMIT_PHASES);
    if (json_object_set_new(params, "phases", json_array()) < 0)
        return out_of_memory(error);
    return append_structs(json_object_get(params, "phases"), "phases", &phase_layout, run->phases,
                          run->n_phases, error);
}

/* Without random bytes the run stays without an id, and so is sent only once. */
static int add_random_id(json_t *params, struct error *error) {
    uint64_t bits[2];
    char id[2 * sizeof bits + 1];

    if (getrandom(bits, sizeof bits, GRND_NONBLOCK) != sizeof bits)
        return 0;
    snprintf(id, sizeof id, "%016" PRIx64 "%016" PRIx64, bits[0], bits[1]);
    return json_text_set_string(params, "id", id, error);
}

int request_add_run(json_t *params, const struct profd_run *run, struct error *error) {
    int r = add_struct(params, &run_layout, run, error);
    if (r == 0 && run->n_phases > 0)
        r = add_phases(params, run, error);
    if (r == 0 && !run->id)
        r = add_random_id(params, error);
    return r;
}
