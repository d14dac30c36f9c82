#include "client/profctl/report/message.h"

#include "client/profctl/report/figures.h"
#include "common/base/alloc.h"
#include "common/base/text.h"
#include "common/records/generic-name.h"

/* Nobody should get a letter about a sensible margin. */
#define WORTH_SAYING_SHARE 0.5
/* Longer ids were made from a row's hash, and mean nothing to the user. */
#define LONGEST_USERS_ID 31

static struct shown amount(const json_t *task, const char *key) {
    return spell_amount(json_figure(task, key));
}

static bool wastes(const json_t *task, const char *part, const char *whole) {
    return row_share(task, part, whole) > WORTH_SAYING_SHARE;
}

static double of_latest(const json_t *task, const char *key) {
    return json_figure(json_member(task, "latest"), key);
}

/* Runs that vary widely need a request far above most of them. */
static bool asks_too_much(const json_t *task, const char *request, const char *most_used,
                          const char *limit) {
    return json_figure(task, most_used) < WORTH_SAYING_SHARE * of_latest(task, request) &&
           !(json_figure(task, limit) >= of_latest(task, request));
}

/* Any job needs one core, and one for each GPU. */
static bool holds_too_many_cores(const json_t *task) {
    double needed = fmax(fmax(1, of_latest(task, "gpus")), json_figure(task, "busy_cores"));

    return wastes(task, "idle_core_h", "measured_core_h") &&
           needed <= WORTH_SAYING_SHARE * of_latest(task, "cores");
}

static void describe_use(struct buffer *out, const json_t *task) {
    const json_t *latest = json_member(task, "latest");

    if (holds_too_many_cores(task))
        buffer_printf(
            out,
            "  - Cores: %s requested, and at most %s busy on average. %s core-hours were idle.\n",
            amount(latest, "cores").text, amount(task, "busy_cores").text,
            amount(task, "idle_core_h").text);
    if (wastes(task, "idle_gpu_h", "measured_gpu_h"))
        buffer_printf(out, "  - GPUs: idle for %s of the time, or %s GPU-hours.%s\n",
                      spell_share(row_share(task, "idle_gpu_h", "measured_gpu_h")).text,
                      amount(task, "idle_gpu_h").text,
                      json_figure(task, "idle_gpu_jobs") == json_figure(task, "jobs")
                          ? " The program may not need any."
                          : "");
    if (wastes(task, "unused_gb_h", "requested_gb_h") &&
        asks_too_much(task, "requested_bytes", "peak_memory_bytes", "limit_bytes"))
        buffer_printf(out,
                      "  - Memory: %s requested, and at most %s used. %s GB-hours were unused.\n",
                      format_figure(UNIT_BYTES, json_figure(latest, "requested_bytes")).text,
                      format_figure(UNIT_BYTES, json_figure(task, "peak_memory_bytes")).text,
                      amount(task, "unused_gb_h").text);
    if (row_kills(task) > 0)
        buffer_printf(out, "  - Lost: %s core-hours, in %s that ran out of %s.\n",
                      amount(task, "lost_core_h").text, spell_count(row_kills(task), "job").text,
                      json_figure(task, "timeouts") == 0       ? "memory"
                      : json_figure(task, "memory_kills") == 0 ? "time"
                                                               : "time or memory");
    if (asks_too_much(task, "requested_s", "longest_s", "limit_s"))
        buffer_printf(out, "  - Time: %s requested, and at most %s used.\n",
                      format_figure(UNIT_SECONDS, json_figure(latest, "requested_s")).text,
                      format_figure(UNIT_SECONDS, json_figure(task, "longest_s")).text);
}

/* As the user knows it: an import makes it SCHEDULER:CLUSTER:ID, and may add @TIME. Free it. */
static char *id_of_worst(const json_t *task) {
    const char *id = json_word(task, "worst_id"), *colon = strrchr(id, ':');

    id = colon ? colon + 1 : id;
    size_t length = strcspn(id, "@");
    return length > 0 && length <= LONGEST_USERS_ID ? must(strndup(id, length)) : NULL;
}

/* A task is USER/NAME, or USER:NAME if --map has joined two columns. */
static const char *without_user(const char *task, const char *user) {
    size_t length = strlen(user);

    return strncmp(task, user, length) == 0 && task[length] && strchr("/:", task[length])
               ? task + length + 1
               : task;
}

static void describe_advice(struct buffer *out, const json_t *task) {
    bool lacks_time = json_figure(task, "limit_s") > json_figure(task, "ceiling_s");
    bool lacks_memory = json_figure(task, "limit_bytes") > json_figure(task, "ceiling_bytes");

    if (json_member(task, "options"))
        buffer_printf(out, "  Please try: %s\n", json_word(task, "options"));
    else if (task_name_is_generic(json_word(task, "task")))
        buffer_append_string(
            out, "  If each kind of job had a name of its own, we could suggest values.\n");
    else if (!lacks_time && !lacks_memory)
        buffer_append_string(out,
                             "  Too few of these jobs are alike for us to name safe values.\n");

    if (lacks_time)
        buffer_printf(
            out,
            "  They may need more than %s, the most that any job in their queue has had.\n"
            "  If so, save checkpoints or split the work.\n",
            format_figure(UNIT_SECONDS, json_figure(task, "ceiling_s")).text);
    else if (json_figure(task, "timeouts") > 0 && !json_member(task, "limit_s"))
        buffer_append_string(
            out, "  For the jobs that ran out of time, ask for more or save checkpoints.\n");
    else if (json_figure(task, "limit_s") > of_latest(task, "requested_s") &&
             !json_member(task, "ceiling_s"))
        buffer_append_string(
            out,
            "  If the queue allows less time than that, save checkpoints or split the work.\n");
    if (lacks_memory)
        buffer_printf(
            out, "  They may need more than %s, the most that any job in their queue has had.\n",
            format_figure(UNIT_BYTES, json_figure(task, "ceiling_bytes")).text);

    if (json_member(task, "advised_cores") && of_latest(task, "node_count") > 1)
        buffer_printf(out,
                      "  Fewer nodes, with %s in all, may do. The job would then need more memory\n"
                      "  on each node, and perhaps more time.\n",
                      spell_count(json_figure(task, "advised_cores"), "core").text);
}

static void describe_task(struct buffer *out, const json_t *task, const char *user,
                          const struct buffer *use) {
    CLEANUP(freep) char *id = id_of_worst(task);
    double jobs = json_figure(task, "jobs");

    buffer_append_char(out, '\n');
    text_escape(out, without_user(json_word(task, "task"), user));
    buffer_printf(out, " (%s", spell_count(jobs, "job").text);
    if (id) {
        buffer_append_string(out, jobs > 1 ? ", such as " : ", id ");
        text_escape(out, id);
    }
    buffer_append_string(out, ")\n");
    buffer_append(out, use->data, use->length);
    describe_advice(out, task);
}

char *message_write(const json_t *report, double most_tasks) {
    CLEANUP(buffer_done) struct buffer tasks = {0}, use = {0};
    const char *user = json_word(report, "user");
    struct buffer out = {0};
    double n_tasks = 0;
    json_t *task;
    size_t i;

    json_array_foreach (json_member(report, "tasks"), i, task) {
        use.length = 0;
        describe_use(&use, task);
        if (use.length > 0 && n_tasks++ < most_tasks)
            describe_task(&tasks, task, user, &use);
    }

    buffer_append_string(&out, "Hello ");
    text_escape(&out, user);
    buffer_printf(&out, ",\n\nWe have looked at your %s",
                  spell_count(json_figure(json_member(report, "total"), "jobs"), "job").text);
    report_append_dates(&out, report);
    if (n_tasks == 0) {
        buffer_append_string(&out,
                             ".\nOur records show nothing that you need to change. Thank you.\n");
        return buffer_string(&out);
    }
    buffer_printf(
        &out,
        ".\nRequests that fit a job help it to start sooner, and leave more for everyone.\n"
        "Here is where a change would help most:\n%s\n"
        "This rests on past jobs, so please try it on one job first, and keep your own values\n"
        "if the work is about to grow. We are glad to help. Thank you.\n",
        buffer_string(&tasks));
    return buffer_string(&out);
}
