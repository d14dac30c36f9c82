#include "daemon/rewrite/checkpoint.h"

#include <endian.h>
#include <sys/param.h>

#include "common/base/alloc.h"
#include "common/base/hex.h"
#include "daemon/rewrite/erasure.h"
#include "daemon/rewrite/summaries.h"

#define LAYOUT 2

/* An id's record is its stamp above a set of fields. */
#define ID_FIELD_BITS 23
#define ID_FIELDS ((UINT64_C(1) << ID_FIELD_BITS) - 1)
#define ID_WAS_FORGOTTEN (ID_FIELDS - 1)
#define ID_HAD_USER (UINT64_C(1) << 15)

#define CURVE_KNOTS 11
#define SCALAR_SPECS 11
#define RUN_KNOTS 16
#define JOB_KNOTS 64

/* These keep an event well below the limits of a request. */
#define NODES_PER_EVENT 1000
#define RANKS_PER_EVENT 2048

/* Converted events go before all others, at positions that leave room for any number of them. */
#define POSITIONS_PER_CHECKPOINT ((int64_t)1 << 40)
#define EVENTS_BETWEEN_CHECKS 16384

static const char *const spec_names[SCALAR_SPECS] = {
    "cores",  "gpus",   "mhz",   "cpu_score", "memory_bytes", "net_bytes_per_s",
    "idle_w", "peak_w", "chips", "tdp_w",     "year"};
static const char *const request_names[] = {"size",       "cores",       "gpus",
                                            "node_count", "requested_s", "requested_bytes"};
static const char *const measure_names[] = {"duration_s",        "cpu_s",          "mpi_s",
                                            "sent_bytes",        "received_bytes", "energy_j",
                                            "peak_memory_bytes", "threads"};

/* Reading the bytes. After a failure everything reads as zero or empty. */

struct reader {
    const char *next, *end;
    bool failed;
};

static const char *take(struct reader *in, size_t length) {
    static const char zeros[sizeof(uint64_t)];

    in->failed |= (size_t)(in->end - in->next) < length;
    if (in->failed)
        return zeros;
    in->next += length;
    return in->next - length;
}

/* Seven bits a byte, lowest first. */
static uint64_t read_up_to(struct reader *in, uint64_t most) {
    uint64_t value = 0, byte = 0x80;

    for (unsigned shift = 0; (byte & 0x80) && shift < 64; shift += 7) {
        byte = (unsigned char)*take(in, 1);
        value |= (byte & 0x7f) << shift;
    }
    in->failed |= value > most;
    return in->failed ? 0 : value;
}

static uint64_t read_number(struct reader *in) {
    return read_up_to(in, UINT64_MAX);
}

/* Of items that follow, and take a byte or more each. */
static size_t read_count(struct reader *in) {
    return (size_t)read_up_to(in, (uint64_t)(in->end - in->next));
}

static const char *read_text(struct reader *in) {
    return take(in, strnlen(in->next, (size_t)(in->end - in->next)) + 1);
}

/* A byte says whether it is unknown, zero, or the eight bytes that follow. */
static double read_figure(struct reader *in) {
    uint64_t form = read_up_to(in, 2), bits;
    double figure;

    if (form < 2)
        return form == 0 ? UNKNOWN : 0;
    memcpy(&bits, take(in, sizeof bits), sizeof bits);
    memcpy(&figure, &(uint64_t){le64toh(bits)}, sizeof figure);
    return figure;
}

static void read_figures(struct reader *in, double *figures, size_t count) {
    for (size_t i = 0; i < count; i++)
        figures[i] = read_figure(in);
}

/* Passes over that many numbers, and then that many figures. */
static void skip(struct reader *in, size_t numbers, size_t figures) {
    while (numbers-- > 0)
        read_number(in);
    while (figures-- > 0)
        read_figure(in);
}

/* The known ones, as members. */
static void copy_named_figures(struct reader *in, struct writer *out, const char *const *names,
                               size_t count) {
    for (size_t i = 0; i < count; i++) {
        double figure = read_figure(in);

        if (known(figure))
            writer_number(out, names[i], figure);
    }
}

static void copy_figures(struct reader *in, struct writer *out, const char *key, size_t count) {
    writer_begin_array(out, key);
    while (count-- > 0)
        writer_number(out, NULL, read_figure(in));
    writer_end_array(out);
}

/* What is kept from the first half of the checkpoint, the model, until the second has been read.
 * Text is borrowed from the bytes. */

struct old_class {
    const char *name; /* of the class that it merged into, if it did */
    bool has_merged, has_curve[N_POWER_SCOPES];
    struct measured_curve curves[N_POWER_SCOPES];
};

struct old_node {
    struct index_entry entry;
    bool exists;
    struct reader partitions; /* names, each with its NUL */
    struct order partitions_set;
    int64_t last_use;
};

struct old_task {
    struct index_entry entry;
    double last_ended_at;
    struct intmap ids; /* a run's leaves once the run is converted */
};

struct old_run {
    struct old_task *task;
    uint64_t key, outcome, weight;
    double at, ended_at;
    const char *class, *user; /* may be NULL */
    struct reader figures;
    bool is_untrusted;
    size_t number; /* in order of reading */
};

struct conversion {
    struct reader in;
    const struct checkpoint *checkpoint;

    struct old_class *classes;
    struct old_run *runs;
    size_t n_classes, classes_capacity, n_runs, runs_capacity;
    struct intmap shared_runs; /* from the checkpoint's number for one to ours, from 1 */
    struct index nodes, tasks;
    struct reader origins;
    struct replica_state cutoffs;

    struct store *store;
    int64_t *position; /* of the last event; NULL to append */
    int64_t seq;
    bool (*keep_going)(void); /* may be NULL */
    struct buffer body;
    int result; /* of the first step that failed */
    struct error *error;
};

static void conversion_done(struct conversion *c) {
    free(c->classes);
    free(c->runs);
    intmap_done(&c->shared_runs);
    for (struct index_entry *entry; (entry = index_pop(&c->nodes));)
        index_entry_free(entry);
    for (struct index_entry *entry; (entry = index_pop(&c->tasks));) {
        intmap_done(&CONTAINER_OF(entry, struct old_task, entry)->ids);
        index_entry_free(entry);
    }
    replica_state_done(&c->cutoffs);
    buffer_done(&c->body);
}

static void skip_scorecards(struct reader *in) {
    for (int predictor = 0; predictor < 3; predictor++)
        if (read_number(in) > 0)
            skip(in, 4, 7);
}

static void skip_site(struct reader *in) {
    skip(in, 3, 2);
    for (int quantity = 0; quantity < 2; quantity++) {
        skip_scorecards(in);
        skip(in, 3 * 256, 0);
        for (int level = 0; level < 7; level++)
            skip(in, 2, 1);
    }
}

static struct measured_curve read_curve(struct reader *in) {
    struct measured_curve curve;

    skip(in, 2, 0);
    curve.started_from = (enum power_basis)read_up_to(in, POWER_DECLARED);
    curve.accepted = (double)read_number(in);
    curve.rejected = (double)read_number(in);
    skip(in, 1, 0);
    curve.least_load = read_figure(in);
    curve.most_load = read_figure(in);
    curve.last_at = read_figure(in);
    skip(in, 0, 2);
    read_figures(in, curve.watts, CURVE_KNOTS);
    skip(in, 0, CURVE_KNOTS);
    for (size_t knot = 0; knot < CURVE_KNOTS; knot++) {
        double covariances[CURVE_KNOTS];

        read_figures(in, covariances, CURVE_KNOTS);
        curve.spread[knot] = sqrt(covariances[knot]);
    }
    return curve;
}

/* NULL for none. */
static const char *read_class_link(struct conversion *c) {
    size_t number = (size_t)read_up_to(&c->in, c->n_classes);

    return number > 0 && c->classes ? c->classes[number - 1].name : NULL;
}

static void read_classes(struct conversion *c, bool have_merged) {
    struct reader *in = &c->in;

    for (size_t left = read_count(in); left > 0 && !in->failed; left--) {
        struct old_class class = {read_text(in), have_merged};

        skip(in, 0, SCALAR_SPECS + CURVE_KNOTS);
        for (enum power_scope scope = 0; scope < N_POWER_SCOPES; scope++) {
            class.has_curve[scope] = read_number(in);
            if (class.has_curve[scope])
                class.curves[scope] = read_curve(in);
        }
        skip(in, 1, 2);
        skip(in, 1, 2);
        if (have_merged)
            class.name = read_class_link(c);

        c->classes = xgrow(c->classes, &c->classes_capacity, c->n_classes + 1, sizeof class);
        c->classes[c->n_classes++] = class;
    }
}

static struct old_node *node_named(struct conversion *c, const char *name) {
    return INDEX_ENSURE(&c->nodes, name, struct old_node);
}

static void read_nodes(struct conversion *c) {
    for (size_t left = read_count(&c->in); left > 0 && !c->in.failed; left--) {
        struct old_node *node = node_named(c, read_text(&c->in));
        size_t length = read_count(&c->in);
        const char *names = take(&c->in, length);

        node->exists = true;
        node->partitions = (struct reader){names, names + length};
        read_class_link(c);
    }
}

/* The members of an `observe` that follow from a run's figures. */
static void copy_run_figures(struct reader *in, struct writer *out) {
    copy_named_figures(in, out, request_names, ELEMENTS(request_names));
    copy_named_figures(in, out, measure_names, ELEMENTS(measure_names));

    size_t n_phases = read_count(in);
    if (n_phases > 0) {
        writer_begin_array(out, "phases");
        while (n_phases-- > 0 && !in->failed) {
            writer_begin_object(out, NULL);
            writer_string(out, "name", read_text(in));
            copy_named_figures(in, out, measure_names, ELEMENTS(measure_names));
            writer_end_object(out);
        }
        writer_end_array(out);
    }
    if (read_number(in)) {
        skip(in, 0, 1);
        copy_figures(in, out, "progress", RUN_KNOTS);
    }
}

/* In a user's ring `task` is NULL, and a run that its task's ring has too is only referred to. */
static void read_run(struct conversion *c, struct old_task *task, const char *user) {
    struct reader *in = &c->in;
    uint64_t known_as = intmap_get(&c->shared_runs, read_up_to(in, c->shared_runs.count));

    if (known_as > 0 && c->runs) {
        c->runs[known_as - 1].user = user;
        return;
    }

    struct old_run run = {.user = user, .number = c->n_runs};
    run.task = task ? task : INDEX_ENSURE(&c->tasks, read_text(in), struct old_task);
    run.key = read_number(in);
    run.outcome = read_up_to(in, OUTCOME_CANCELLED);
    run.at = read_figure(in);
    run.ended_at = read_figure(in);
    run.class = read_class_link(c);

    run.figures = *in;
    c->body.length = 0;
    copy_run_figures(in, &(struct writer){&c->body});

    skip(in, 1, 0);
    run.is_untrusted = read_number(in);
    run.weight = read_up_to(in, 100);
    skip(in, 0, 4);

    c->runs = xgrow(c->runs, &c->runs_capacity, c->n_runs + 1, sizeof run);
    c->runs[c->n_runs++] = run;
    if (read_number(in))
        intmap_put(&c->shared_runs, c->shared_runs.count + 1, c->n_runs);
}

static void read_ring(struct conversion *c, struct old_task *task, const char *user) {
    for (size_t left = read_count(&c->in); left > 0 && !c->in.failed; left--)
        read_run(c, task, user);
}

static void read_map(struct reader *in, struct intmap *map) {
    size_t count = read_count(in);

    intmap_reserve(map, count);
    while (count-- > 0) {
        uint64_t key = read_number(in), value = read_number(in);

        if (value != 0)
            intmap_put(map, key, value);
    }
}

static void skip_profiles(struct reader *in) {
    for (size_t profiles = read_count(in); profiles > 0; profiles--) {
        skip(in, 3, 0);
        for (size_t phases = read_count(in); phases > 0; phases--) {
            read_text(in);
            skip(in, 3, ELEMENTS(measure_names) + ELEMENTS(request_names));
            for (size_t measure = 0; measure < ELEMENTS(measure_names); measure++)
                if (read_number(in)) {
                    skip(in, 1, 2);
                    skip(in, 1, 5);
                }
        }
    }
}

static void read_tasks(struct conversion *c) {
    struct reader *in = &c->in;

    for (size_t left = read_count(in); left > 0 && !in->failed; left--) {
        struct old_task *task = INDEX_ENSURE(&c->tasks, read_text(in), struct old_task);

        skip(in, 3, 0);
        task->last_ended_at = read_figure(in);
        skip(in, 0, 2);
        for (int quantity = 0; quantity < 2; quantity++) {
            skip(in, 9, 14);
            skip(in, 1, 8);
            skip(in, 1, 2);
            skip(in, 1, 0);
            skip_scorecards(in);
        }
        read_map(in, &task->ids);
        read_ring(c, task, NULL);
        skip_profiles(in);
    }
}

static void read_users(struct conversion *c) {
    for (size_t left = read_count(&c->in); left > 0 && !c->in.failed; left--) {
        const char *user = read_text(&c->in);

        skip(&c->in, 2, 1);
        skip(&c->in, 1, 1);
        read_ring(c, NULL, user);
    }
}

/* Writing events. After a failure nothing more is written. */

static int store_event(void *context, struct log_event *event, struct error *error) {
    struct conversion *c = context;

    if (c->result < 0 || c->in.failed)
        return c->result;
    if (c->keep_going && c->seq % EVENTS_BETWEEN_CHECKS == 0 && !c->keep_going())
        return c->result = error_set(error, -ECANCELED, "stopped");
    if (!c->position)
        return c->result = store_add(c->store, event, error);

    event->position = ++*c->position;
    return c->result = store_insert_event(c->store, event, error);
}

static struct writer begin_event(struct conversion *c) {
    struct writer out = {&c->body};

    c->body.length = 0;
    writer_begin_object(&out, NULL);
    return out;
}

/* An event without an origin gets the checkpoint's, and the next number. */
static void end_event(struct conversion *c, struct writer *out, struct log_event event) {
    writer_end_object(out);
    event.body = buffer_string(&c->body);
    if (!event.origin) {
        event.origin = c->checkpoint->origin;
        event.seq = ++c->seq;
    }
    store_event(c, &event, c->error);
}

static void end_edit(struct conversion *c, struct writer *out, const char *kind, int64_t stamp) {
    writer_number(out, "stamp", (double)MAX(stamp, 1));
    end_event(c, out, (struct log_event){c->checkpoint->at, "", true, kind});
}

/* `event` has the origin and seq of the one that set it, or neither. */
static void write_weight(struct conversion *c, uint64_t weight, struct log_event event) {
    struct writer out = begin_event(c);

    writer_number(&out, "weight", (double)weight);
    end_event(c, &out,
              (struct log_event){c->checkpoint->at, "", true, CHANGE_SETTINGS,
                                 .origin = event.origin, .seq = event.seq});
}

static void convert_cutoffs(struct conversion *c, struct index *cutoffs, const char *kind,
                            const char *key) {
    for (size_t left = read_count(&c->in); left > 0 && !c->in.failed; left--) {
        const char *name = read_text(&c->in);
        int64_t stamp = (int64_t)read_up_to(&c->in, MAX_STAMP);
        struct writer out = begin_event(c);

        cutoff_raise(cutoffs, name, stamp);
        writer_string(&out, key, name);
        end_edit(c, &out, kind, stamp);
    }
}

/* Nodes. The checkpoint has them as they were before the latest changes, and then those changes.
 * Each becomes an event one stamp earlier, so that it stays before a later one with its stamp. */

static struct order read_order(struct reader *in) {
    struct order order;

    order.stamp = (int64_t)read_up_to(in, MAX_STAMP);
    order.origin = read_number(in);
    order.seq = (int64_t)read_up_to(in, INT64_MAX);
    return order;
}

static void write_use(struct conversion *c, const char *node, int64_t stamp) {
    struct writer out = begin_event(c);

    writer_string(&out, "node", node);
    end_edit(c, &out, CHANGE_NODE_USE, stamp - 1);
}

static void write_removal(struct conversion *c, struct reader *names, size_t count, int64_t stamp) {
    struct writer out = begin_event(c);

    writer_begin_array(&out, "names");
    while (count-- > 0)
        writer_string(&out, NULL, read_text(names));
    writer_end_array(&out);
    end_edit(c, &out, CHANGE_NODE_REMOVE, stamp - 1);
}

struct old_setting {
    int64_t stamp;
    const char *class; /* "" for none */
    struct reader spec, partitions;
};

static void write_setting(struct conversion *c, const char *names, struct old_setting setting) {
    struct writer out = begin_event(c);

    writer_string(&out, "name", names);
    if (*setting.class)
        writer_string(&out, "class", setting.class);
    copy_named_figures(&setting.spec, &out, spec_names, SCALAR_SPECS);
    if (known(read_figure(&(struct reader){setting.spec.next, setting.spec.end})))
        copy_figures(&setting.spec, &out, "power_curve_w", CURVE_KNOTS);

    if (setting.partitions.next != setting.partitions.end) {
        writer_begin_array(&out, "partitions");
        while (setting.partitions.next < setting.partitions.end && !setting.partitions.failed)
            writer_string(&out, NULL, read_text(&setting.partitions));
        writer_end_array(&out);
    }
    end_edit(c, &out, CHANGE_NODE_SET, setting.stamp - 1);
}

struct old_name {
    struct index_entry entry;
    const char *class; /* "" unless it is a node */
    bool is_class, has_nodes;
    struct reader spec;
};

static struct old_name *name_in(struct index *names, const char *text) {
    return INDEX_ENSURE(names, text, struct old_name);
}

static void read_names(struct conversion *c, struct index *names) {
    struct reader *in = &c->in;

    for (size_t left = read_count(in); left > 0 && !in->failed; left--) {
        struct old_name *name = name_in(names, read_text(in));
        struct old_node *node = node_named(c, name->entry.name);

        name->class = read_text(in);
        if (*name->class)
            name_in(names, name->class)->has_nodes = true;
        name->is_class = read_number(in);
        name->spec = *in;
        skip(in, 0, SCALAR_SPECS + CURVE_KNOTS);
        read_order(in);
        node->partitions_set = read_order(in);
        read_order(in);
        node->last_use = read_order(in).stamp;
        skip(in, 1, 0);
    }
}

static void write_first_state(struct conversion *c, struct index *names,
                              const struct old_name *name) {
    static const char stand_in[] = "a removed node";
    const char *text = name->entry.name;

    /* A class keeps its figures without nodes, but only a node can bring them. */
    if (name->is_class && !name->has_nodes) {
        write_setting(c, stand_in, (struct old_setting){0, text, name->spec});
        write_removal(c, &(struct reader){stand_in, stand_in + sizeof stand_in}, 1, 0);
    }

    /* A name that reads as a list of nodes can only have come from a run. */
    if (!name->class || !*name->class)
        return;
    if (strpbrk(text, "[],"))
        write_use(c, text, 0);
    else
        write_setting(c, text,
                      (struct old_setting){0, name->class, name_in(names, name->class)->spec,
                                           node_named(c, text)->partitions});
}

static bool have_same_bytes(struct reader a, struct reader b) {
    return a.end - a.next == b.end - b.next &&
           (a.next == a.end || memcmp(a.next, b.next, (size_t)(a.end - a.next)) == 0);
}

/* The checkpoint has only each node's last partitions, so they go with the change that set them. */
static void convert_setting(struct conversion *c, struct old_setting setting, struct order order,
                            size_t n_nodes) {
    CLEANUP(buffer_done) struct buffer list = {0};
    size_t listed = 0;

    while (n_nodes-- > 0 && !c->in.failed) {
        const struct old_node *node = node_named(c, read_text(&c->in));
        bool sets_them = !order_is_before(order, node->partitions_set) &&
                         !order_is_before(node->partitions_set, order);
        struct reader partitions = sets_them ? node->partitions : (struct reader){0};

        if (listed == NODES_PER_EVENT ||
            (listed > 0 && !have_same_bytes(partitions, setting.partitions))) {
            write_setting(c, buffer_string(&list), setting);
            list.length = listed = 0;
        }
        setting.partitions = partitions;
        buffer_printf(&list, "%s%s", listed++ > 0 ? "," : "", node->entry.name);
    }
    write_setting(c, buffer_string(&list), setting);
}

static void convert_node_change(struct conversion *c) {
    enum {
        SET,
        REMOVE,
        USE
    };
    size_t n_nodes = read_count(&c->in);
    struct order order = read_order(&c->in);
    uint64_t kind = read_up_to(&c->in, USE);
    struct old_setting setting = {order.stamp, read_text(&c->in)};

    setting.spec = c->in;
    skip(&c->in, 0, SCALAR_SPECS + CURVE_KNOTS);
    if (kind == SET)
        convert_setting(c, setting, order, n_nodes);
    for (; kind == USE && n_nodes > 0; n_nodes--)
        write_use(c, read_text(&c->in), order.stamp);
    for (; kind == REMOVE && n_nodes > 0; n_nodes -= MIN(n_nodes, NODES_PER_EVENT))
        write_removal(c, &c->in, MIN(n_nodes, NODES_PER_EVENT), order.stamp);
}

static void convert_nodes(struct conversion *c) {
    struct index names = {0};

    read_order(&c->in);
    read_names(c, &names);
    INDEX_FOREACH (entry, &names)
        write_first_state(c, &names, CONTAINER_OF(entry, struct old_name, entry));
    for (struct index_entry *entry; (entry = index_pop(&names));)
        index_entry_free(entry);

    for (size_t left = read_count(&c->in); left > 0 && !c->in.failed; left--)
        convert_node_change(c);

    /* A removal that arrives late must not take a node that was used after it. */
    INDEX_FOREACH (entry, &c->nodes) {
        const struct old_node *node = CONTAINER_OF(entry, struct old_node, entry);

        if (node->exists && node->last_use > 0)
            write_use(c, entry->name, node->last_use + 1);
    }
}

/* Runs and ids. What the checkpoint holds has outlasted its task's cutoff, whatever its stamp. */

static int64_t stamp_of_id(const struct conversion *c, const char *task, uint64_t id) {
    int64_t stamp = (int64_t)(id >> ID_FIELD_BITS);

    return stamp_later(stamp_later(stamp, 1), replica_state_task_cutoff(&c->cutoffs, task));
}

static void write_run(struct conversion *c, struct old_run *run, uint64_t id) {
    const char *task = run->task->entry.name;
    CLEANUP(freep) char *owner = must(strndup(task, strcspn(task, "/")));
    const char *user = run->is_untrusted ? owner : run->user;
    bool names_user = user && (id & ID_HAD_USER);
    struct writer out = begin_event(c);
    char hash[ID_HASH_SIZE];

    id_hash_encode(run->key, hash);
    writer_string(&out, "task", task);
    writer_string(&out, "id_hash", hash);
    if (names_user)
        writer_string(&out, "user", user);
    if (run->class)
        writer_string(&out, "class", run->class);
    if (run->outcome != OUTCOME_UNSTATED)
        writer_string(&out, "outcome", outcome_names[run->outcome]);
    if (known(run->ended_at))
        writer_number(&out, "ended_at", run->ended_at);
    copy_run_figures(&run->figures, &out);
    writer_number(&out, "stamp", (double)stamp_of_id(c, task, id));

    /* A user's ring also has the runs that the user reported without naming anyone. */
    const char *reporter = user && (run->is_untrusted || !names_user) ? user : "";
    end_event(c, &out, (struct log_event){run->at, reporter, !run->is_untrusted, CHANGE_OBSERVE});
}

static int by_time(const void *left, const void *right) {
    const struct old_run *a = left, *b = right;

    if (a->at != b->at)
        return a->at < b->at ? -1 : 1;
    return (a->number > b->number) - (a->number < b->number);
}

static void convert_runs(struct conversion *c) {
    uint64_t weight = DEFAULT_WEIGHT_PERCENT;

    if (c->n_runs > 0)
        qsort(c->runs, c->n_runs, sizeof *c->runs, by_time);
    for (size_t i = 0; i < c->n_runs; i++) {
        struct old_run *run = &c->runs[i];
        uint64_t id = intmap_get(&run->task->ids, run->key);

        if (id == 0 || (id & ID_FIELDS) == ID_WAS_FORGOTTEN)
            continue;
        if (run->weight != weight)
            write_weight(c, weight = run->weight, (struct log_event){0});
        write_run(c, run, id);
        intmap_remove(&run->task->ids, run->key);
    }
}

static void convert_ids(struct conversion *c, const struct summary_sink *sink,
                        const struct old_task *task) {
    CLEANUP(retired_runs_done)
    struct retired_runs retired = {task->entry.name, task->last_ended_at};
    uint64_t key = 0;
    size_t slot = 0;

    for (uint64_t id; (id = intmap_next(&task->ids, &slot, &key)) != 0;)
        retired_runs_add(
            &retired, (struct retired_run){key, stamp_of_id(c, task->entry.name, id),
                                           .is_forgotten = (id & ID_FIELDS) == ID_WAS_FORGOTTEN});
    summarize_runs(sink, &retired, c->error);
}

/* Jobs that lack some ranks. The checkpoint has only their sums, so the lowest rank gets those. */

struct old_job {
    json_t *fields;
    const char *trace, *user;
    bool is_untrusted, is_wrapped, lacks_shares;
    int64_t stamp;
    uint64_t lowest_rank;
    double at, ranks, job_ranks, timelines, first_s, last_s;
    double steps[JOB_KNOTS];
    struct intmap rank_bits, nodes;
    json_t *states, *shares; /* rows */
};

static void old_job_done(struct old_job *job) {
    json_decref(job->fields);
    json_decref(job->states);
    json_decref(job->shares);
    intmap_done(&job->rank_bits);
    intmap_done(&job->nodes);
}

static void read_share(struct reader *in, struct old_job *job, size_t place) {
    json_t *row = must(json_pack("[I]", (json_int_t)place));

    for (int i = 0; i < 6; i++)
        json_array_append_new(row, json_real(read_figure(in)));
    json_push(job->shares, row);
}

/* One that some nodes defined and others guessed has a row for each. */
static void read_state(struct reader *in, struct old_job *job) {
    static const char *const kinds[] = {"logger", "user", "mpi"};
    int32_t start_id = (int32_t)(uint32_t)read_number(in);
    int32_t end_id = (int32_t)(uint32_t)read_number(in);
    bool is_defined = read_number(in);
    bool is_guessed = read_number(in);
    const char *defined_as = kinds[read_up_to(in, 2)];
    const char *guessed_as = kinds[read_up_to(in, 2)];
    const char *name = read_text(in);

    read_share(in, job, SHARE_OF_STATES + json_array_size(job->states));
    if (is_defined)
        json_array_append_new(job->states,
                              json_pack("[iisbs]", start_id, end_id, defined_as, true, name));
    if (is_guessed)
        json_array_append_new(job->states,
                              json_pack("[iisbs]", start_id, end_id, guessed_as, false, name));
}

/* The key is the task and the id, each after its length and a colon, then a colon and the trace. */
static void read_job(struct reader *in, const char *key, struct old_job *job) {
    job->trace = strrchr(key, ':') ? strrchr(key, ':') + 1 : "";
    job->fields = json_loads(read_text(in), 0, NULL);
    job->user = read_text(in);
    job->is_untrusted = read_number(in);
    job->is_wrapped = read_number(in);
    job->lacks_shares = read_number(in);
    job->stamp = (int64_t)read_up_to(in, MAX_STAMP);
    job->lowest_rank = read_number(in);
    job->at = read_figure(in);
    job->ranks = read_figure(in);
    job->job_ranks = read_figure(in);
    job->timelines = read_figure(in);
    job->first_s = read_figure(in);
    job->last_s = read_figure(in);
    read_figures(in, job->steps, JOB_KNOTS);
    read_map(in, &job->rank_bits);
    read_map(in, &job->nodes);

    job->states = must(json_array());
    job->shares = must(json_array());
    read_share(in, job, SHARE_OF_MPI);
    read_share(in, job, SHARE_OF_OTHER);
    for (size_t left = read_count(in); left > 0 && !in->failed; left--)
        read_state(in, job);
    in->failed |= !json_is_object(job->fields);
}

static void write_rank(struct writer *out, const struct old_job *job, uint64_t rank) {
    bool has_sums = rank == job->lowest_rank;
    json_auto_t *none = must(json_array());

    writer_begin_array(out, NULL);
    writer_number(out, NULL, (double)rank);
    writer_number(out, NULL, job->first_s);
    writer_number(out, NULL, job->last_s);
    writer_number(out, NULL, has_sums ? job->timelines - job->ranks + 1 : 1);
    writer_json(out, NULL, has_sums && !job->lacks_shares ? job->shares : none);
    writer_end_array(out);
}

/* Part 0 has the lowest rank, and each has every `parts`th of the others. */
static void write_ranks(struct writer *out, const struct old_job *job, size_t part, size_t parts) {
    size_t slot = 0, others = 0;
    uint64_t word = 0;

    writer_begin_array(out, "ranks");
    if (part == 0)
        write_rank(out, job, job->lowest_rank);
    for (uint64_t bits; (bits = intmap_next(&job->rank_bits, &slot, &word)) != 0;)
        for (uint64_t bit = 0; bit < 64; bit++)
            if ((bits >> bit & 1) && 64 * word + bit != job->lowest_rank &&
                ++others % parts == part)
                write_rank(out, job, 64 * word + bit);
    writer_end_array(out);
}

/* Of the nodes only their number is known, so all but the lowest rank's get made-up names. They are
 * only ever counted. */
static void write_job_part(struct conversion *c, const struct old_job *job, size_t part,
                           size_t parts) {
    size_t node = job->nodes.count > 0 ? part % job->nodes.count : 0;
    CLEANUP(buffer_done) struct buffer node_name = {0};
    struct writer out = begin_event(c);
    const char *key;
    json_t *value;

    buffer_printf(&node_name, "node %zu of the job", node + 1);
    json_object_foreach (job->fields, key, value)
        if (node > 0 && strcmp(key, "node") == 0)
            writer_string(&out, key, buffer_string(&node_name));
        else
            writer_json(&out, key, value);

    writer_begin_object(&out, "part");
    if (*job->trace)
        writer_string(&out, "trace", job->trace);
    writer_number(&out, "job_ranks", job->job_ranks);
    writer_bool(&out, "wrapped", job->is_wrapped);
    if (!job->lacks_shares)
        writer_json(&out, "states", job->states);
    write_ranks(&out, job, part, parts);
    writer_begin_array(&out, "steps");
    for (size_t knot = 0; knot < JOB_KNOTS; knot++)
        writer_number(&out, NULL, part == 0 ? job->steps[knot] : 0);
    writer_end_array(&out);
    writer_end_object(&out);

    writer_number(&out, "stamp", (double)job->stamp);
    end_event(c, &out, (struct log_event){job->at, job->user, !job->is_untrusted, CHANGE_JOB_PART});
}

static void convert_jobs(struct conversion *c) {
    for (size_t owners = read_count(&c->in); owners > 0; owners--) {
        read_text(&c->in);
        for (const char *key; *(key = read_text(&c->in));) {
            CLEANUP(old_job_done) struct old_job job = {0};

            read_job(&c->in, key, &job);

            size_t most = 64 * job.rank_bits.count;
            size_t parts = MAX(job.nodes.count, 1 + most / RANKS_PER_EVENT);
            for (size_t part = 0; part < parts && (double)part < job.ranks; part++)
                write_job_part(c, &job, part, parts);
        }
    }
}

/* The events that the checkpoint stands for. `sink` is NULL to pass over them. */
static void convert_origins(struct conversion *c, struct reader *in,
                            const struct summary_sink *sink) {
    for (size_t left = read_count(in); left > 0 && !in->failed; left--) {
        CLEANUP(ranges_done) struct ranges seqs = {0};
        const char *origin = read_text(in);
        int64_t latest = (int64_t)clamp(known_or(read_figure(in), 0), 0, MAX_SEQ);

        skip(in, 0, 1);
        uint64_t weight = read_up_to(in, 100);

        ranges_add(&seqs, (struct range){1, latest});
        for (size_t gaps = read_count(in); gaps > 0; gaps--) {
            int64_t from = (int64_t)read_up_to(in, MAX_SEQ);

            ranges_remove(&seqs, (struct range){from, (int64_t)read_up_to(in, MAX_SEQ)});
        }

        int64_t weight_seq = (int64_t)read_up_to(in, MAX_SEQ);
        if (sink && weight > 0)
            write_weight(c, weight, (struct log_event){.origin = origin, .seq = weight_seq});
        if (sink)
            summarize_seqs(sink, origin, &seqs, latest, c->error);
    }
}

static void skip_accounts(struct reader *in) {
    for (size_t left = read_count(in); left > 0; left--) {
        read_text(in);
        skip(in, 0, 2);
        skip(in, 1, 0);
    }
}

static void write_summaries(struct conversion *c) {
    struct summary_sink sink = {store_event, c, store_name(c->store), c->checkpoint->at};

    INDEX_FOREACH (entry, &c->tasks)
        convert_ids(c, &sink, CONTAINER_OF(entry, struct old_task, entry));
    for (size_t i = 0; i < c->n_classes; i++)
        for (enum power_scope scope = 0; scope < N_POWER_SCOPES; scope++)
            if (c->classes[i].has_curve[scope] && !c->classes[i].has_merged)
                summarize_curve(
                    &sink,
                    &(struct curve_record){c->classes[i].name, scope, c->classes[i].curves[scope]},
                    c->error);
    convert_origins(c, &c->origins, &sink);
}

static int convert(struct conversion *c) {
    const struct buffer *bytes = &c->checkpoint->bytes;

    c->in = (struct reader){bytes->data, bytes->data + bytes->length};
    c->in.failed = read_number(&c->in) != LAYOUT;
    skip_site(&c->in);
    read_classes(c, false);
    read_classes(c, true);
    read_nodes(c);
    read_tasks(c);
    read_users(c);

    c->origins = c->in;
    convert_origins(c, &c->in, NULL);
    skip_accounts(&c->in);
    convert_cutoffs(c, &c->cutoffs.forgotten, CHANGE_TASK_FORGET, "task");
    convert_cutoffs(c, &c->cutoffs.erased, CHANGE_USER_ERASE, "digest");
    convert_nodes(c);
    if (!c->in.failed)
        convert_runs(c);
    convert_jobs(c);
    if (!c->in.failed)
        write_summaries(c);

    if (c->result == 0 && (c->in.failed || c->in.next != c->in.end))
        return error_set(c->error, -EINVAL, "the checkpoint cannot be read");
    return c->result;
}

/* Gathering the parts. */

void checkpoint_done(struct checkpoint *checkpoint) {
    buffer_done(&checkpoint->bytes);
    *checkpoint = (struct checkpoint){0};
}

static void name_origin(const struct log_event *event, json_t *covers,
                        char origin[static ID_HASH_SIZE]) {
    CLEANUP(freep) char *text = json_dumps(covers, JSON_SORT_KEYS);
    struct hash hash = HASH_INIT;

    hash_add_string(&hash, event->origin);
    hash_add_string(&hash, text ? text : "");
    id_hash_encode(hash_fold(hash), origin);
}

int checkpoint_gather(struct checkpoint *checkpoint, const struct log_event *event, json_t *body,
                      struct error *error) {
    double part = json_figure(body, "part"), parts = json_figure(body, "parts");
    char origin[ID_HASH_SIZE], sum[HASH_HEX_SIZE];
    struct hash hash = HASH_INIT;

    if (json_figure(body, "layout") != LAYOUT)
        return error_set(error, -EINVAL, "no release of profd has written such a checkpoint");

    name_origin(event, json_member(body, "covers"), origin);
    if (part == 1) {
        checkpoint_done(checkpoint);
        *checkpoint = (struct checkpoint){.parts = parts, .at = event->at};
        memcpy(checkpoint->origin, origin, sizeof origin);
    }
    if (part != checkpoint->parts_gathered + 1 || strcmp(origin, checkpoint->origin) != 0)
        return error_set(error, -ESRCH, "part %.0f of the checkpoint is out of turn", part);

    hash_add_string(&hash, json_word(body, "hex"));
    hash_to_hex(hash, sum);
    if (strcmp(sum, json_word(body, "sum")) != 0 || !(part <= parts) ||
        !hex_decode(&checkpoint->bytes, json_word(body, "hex")) || checkpoint->bytes.length == 0) {
        checkpoint_done(checkpoint);
        return error_set(error, -EINVAL, "part %.0f of the checkpoint is damaged", part);
    }
    checkpoint->parts_gathered++;
    return 0;
}

bool checkpoint_is_known(const struct log_event *event, json_t *body,
                         const struct log_state *state) {
    json_t *covers = json_member(body, "covers"), *latest;
    char converted[ID_HASH_SIZE];
    const char *name;

    name_origin(event, covers, converted);
    if (origins_find(&state->origins, converted))
        return true;

    json_object_foreach (covers, name, latest)
        if (!origin_has(origins_find(&state->origins, name),
                        (struct range){1, json_integer_value(latest)}))
            return false;
    return json_is_object(covers);
}

int checkpoint_import(const struct checkpoint *checkpoint, struct store *store,
                      struct error *error) {
    CLEANUP(conversion_done)
    struct conversion conversion = {.checkpoint = checkpoint, .store = store, .error = error};
    struct erasure_result ignored;

    int r = convert(&conversion);
    if (r < 0 || conversion.cutoffs.erased.count == 0)
        return r;
    return erasure_rewrite_store(store, &conversion.cutoffs.erased, &ignored, error);
}

/* Migrating a store. Its own checkpoint is the beginning of its log. One that was imported can
 * follow other events, and counted only if those had left no task and no node. */

struct migration {
    struct store *store;
    bool (*keep_going)(void);
    struct checkpoint checkpoint;
    int64_t last_part, first_position;

    struct log_state state; /* of the events before the part in hand */
    struct model model;
};

static void migration_done(struct migration *migration) {
    checkpoint_done(&migration->checkpoint);
    log_state_done(&migration->state);
    model_done(&migration->model);
}

static int find_ends(void *context, const struct log_event *event, UNUSED struct error *error) {
    struct migration *migration = context;

    migration->first_position = MIN(migration->first_position, event->position);
    if (strcmp(event->kind, CHECKPOINT_KIND) == 0)
        migration->last_part = event->position;
    return 0;
}

struct overruled {
    struct store *store;
    int64_t before; /* a position */
};

/* The checkpoint replaced all that these had done. A forgetting would now act on its runs. */
static int void_overruled(void *context, const struct log_event *event, struct error *error) {
    const struct overruled *overruled = context;

    if (event->position >= overruled->before)
        return STORE_STOP;
    if (strcmp(event->kind, CHANGE_SETTINGS) == 0)
        return 0;
    return store_void_event(overruled->store, event->position, error);
}

static int replay_converted(void *context, const struct log_event *event, struct error *error) {
    struct migration *migration = context;

    if (event->position >= migration->first_position + POSITIONS_PER_CHECKPOINT)
        return STORE_STOP;
    return log_state_replay(&migration->state, &migration->model, event, error);
}

static int convert_in_store(struct migration *migration, int64_t last_part, struct error *error) {
    int64_t position = migration->first_position -= POSITIONS_PER_CHECKPOINT;
    CLEANUP(conversion_done)
    struct conversion conversion = {.checkpoint = &migration->checkpoint,
                                    .store = migration->store,
                                    .position = &position,
                                    .keep_going = migration->keep_going,
                                    .error = error};

    int r = store_replay(migration->store, STORE_START, void_overruled,
                         &(struct overruled){migration->store, last_part}, error);
    if (r == 0)
        r = convert(&conversion);
    if (r < 0 || last_part == migration->last_part)
        return r;

    /* Whether the next checkpoint counts depends on what this one leaves. */
    migration_done(migration);
    return store_replay(migration->store, STORE_START, replay_converted, migration, error);
}

static int migrate_event(void *context, const struct log_event *event, struct error *error) {
    struct migration *migration = context;
    json_auto_t *body = NULL;

    if (event->position > migration->last_part)
        return STORE_STOP;
    if (strcmp(event->kind, CHECKPOINT_KIND) != 0)
        return log_state_replay(&migration->state, &migration->model, event, error);

    bool is_own = strcmp(event->origin, store_name(migration->store)) == 0;
    int r = json_parse(event->body, strlen(event->body), &body, error);
    if (r == 0)
        r = checkpoint_gather(&migration->checkpoint, event, body, error);
    /* An import may have left some parts, but the store's own checkpoint must be whole. */
    if (r == 0 && is_own && event->position == migration->last_part &&
        !checkpoint_is_whole(&migration->checkpoint))
        return error_set(error, -EINVAL, "the checkpoint lacks its last parts");
    if (r < 0 && (is_own || r != -ESRCH))
        return r;

    r = store_delete_event(migration->store, event->position, error);
    if (r < 0 || !checkpoint_is_whole(&migration->checkpoint))
        return r;

    if (migration->model.tasks.count + migration->model.fleet.nodes.count == 0)
        r = convert_in_store(migration, event->position, error);
    checkpoint_done(&migration->checkpoint);
    return r;
}

int checkpoint_migrate_store(struct store *store, bool (*keep_going)(void), struct error *error) {
    CLEANUP(migration_done) struct migration migration = {store, keep_going};

    int r = store_replay(store, STORE_START, find_ends, &migration, error);
    return r < 0 ? r : store_replay(store, STORE_START, migrate_event, &migration, error);
}
