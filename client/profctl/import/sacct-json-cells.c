#include "client/profctl/import/sacct-json-cells.h"

#include <stdint.h>

#include "client/profctl/import/plain-figure.h"

/* Slurm's NO_VAL and INFINITE, in 32 bits and in 64, which some releases let through. */
#define NO_VALUE 4294967294.0
#define NO_WIDE_VALUE 9.2e18
/* With this bit, a frequency is the number of a keyword. */
#define FREQUENCY_KEYWORD 0x80000000U

/* A packed row is the number and the text of each column that it has, and then this. */
#define END_OF_ROW N_SACCT_COLUMNS

struct origin {
    enum sacct_column column;
    const char *path;
    void (*write)(const json_t *value, struct buffer *cell);
};

/* NULL if it is absent. A path is keys with dots between. */
static const json_t *find(const json_t *value, const char *path) {
    for (size_t length; value && *path; path += length + (path[length] == '.'))
        value = json_object_getn(value, path, length = strcspn(path, "."));
    return value;
}

/* Since 23.02, more and more numbers are objects that say whether they are set. */
static double number_of(const json_t *value) {
    if (json_is_false(find(value, "set")) || json_is_true(find(value, "infinite")))
        return UNKNOWN;
    if (json_is_object(value))
        value = find(value, "number");

    double number =
        json_is_number(value) ? json_number_value(value) : plain_figure(json_string_value(value));
    return number >= 0 && number < NO_WIDE_VALUE ? number : UNKNOWN;
}

/* Since 23.11, such a word is one of a list. */
static bool has_word(const json_t *words, const char *word) {
    const json_t *item;
    size_t i;

    json_array_foreach (words, i, item)
        if (json_is_string(item) && strcmp(json_string_value(item), word) == 0)
            return true;
    return json_is_string(words) && strcmp(json_string_value(words), word) == 0;
}

static void write_text(const json_t *value, struct buffer *cell) {
    if (json_is_string(value))
        buffer_append_string(cell, json_string_value(value));
}

static void write_number(const json_t *value, struct buffer *cell) {
    double number = number_of(value);

    if (known(number) && number != NO_VALUE && number != NO_VALUE + 1)
        buffer_printf(cell, "%.0f", number);
}

static void write_user(const json_t *job, struct buffer *cell) {
    write_text(*json_word(job, "user") ? find(job, "user") : find(job, "association.user"), cell);
}

/* The text shows these flags in place of the state that they come with. */
static void write_state_word(const json_t *state, struct buffer *cell) {
    static const char *const flags[] = {
        "COMPLETING",   "STAGE_OUT",    "CONFIGURING", "RESIZING", "REQUEUED",      "REQUEUE_FED",
        "REQUEUE_HOLD", "SPECIAL_EXIT", "STOPPED",     "REVOKED",  "RESV_DEL_HOLD", "SIGNALING"};

    for (size_t i = 0; i < ELEMENTS(flags); i++)
        if (has_word(state, flags[i])) {
            buffer_append_string(cell, flags[i]);
            return;
        }
    write_text(json_is_array(state) ? json_array_get(state, 0) : state, cell);
}

/* Of the uid that cancelled it, all that matters is whether it is root's. */
static void write_state(const json_t *entry, struct buffer *cell) {
    const json_t *state = find(entry, "state");
    const char *canceller = json_word(entry, "kill_request_user");

    state = json_is_object(state) ? find(state, "current") : state;
    write_state_word(state, cell);
    if (has_word(state, "CANCELLED") && *canceller)
        buffer_append_string(cell, strcmp(canceller, "root") == 0 ? " by 0" : " by 1");
}

static void write_exit_code(const json_t *code, struct buffer *cell) {
    double status = number_of(find(code, "return_code"));
    double signal =
        known_or(number_of(find(code, "signal.id")), number_of(find(code, "signal.signal_id")));

    if (signal > 0 && signal <= UINT8_MAX)
        buffer_printf(cell, "0:%.0f", signal);
    else if (status <= UINT8_MAX)
        buffer_printf(cell, "%.0f:0", status);
}

static void write_cpu_time(const json_t *time, struct buffer *cell) {
    double milliseconds = floor(known_or(number_of(find(time, "microseconds")), 0) / 1000);
    double seconds = number_of(find(time, "seconds")) + milliseconds / 1000;

    if (known(seconds))
        buffer_printf(cell, "%.3f", seconds);
}

static void write_resources(const json_t *list, const char *memory_unit, struct buffer *cell) {
    const char *separator = "";
    const json_t *item;
    size_t i;

    json_array_foreach (list, i, item) {
        const char *type = json_word(item, "type"), *name = json_word(item, "name");
        double count = number_of(find(item, "count"));

        if (!known(count))
            continue;
        buffer_printf(cell, "%s%s%s%s=%.0f%s", separator, type, *name ? "/" : "", name, count,
                      strcmp(type, "mem") == 0 ? memory_unit : "");
        separator = ",";
    }
}

static void write_allocation(const json_t *list, struct buffer *cell) {
    write_resources(list, "M", cell);
}

static void write_usage(const json_t *list, struct buffer *cell) {
    write_resources(list, "", cell);
}

static void write_memory(const json_t *list, struct buffer *cell) {
    const json_t *item;
    size_t i;

    json_array_foreach (list, i, item)
        if (strcmp(json_word(item, "type"), "mem") == 0) {
            write_number(find(item, "count"), cell);
            return;
        }
}

static void write_frequency(const json_t *value, struct buffer *cell) {
    static const char *const keywords[] = {"", "Low", "Medium", "High", "Highm1"};
    double keyword = number_of(value) - FREQUENCY_KEYWORD;
    size_t count = ELEMENTS(keywords);

    if (keyword >= 0 && keyword < (double)count)
        buffer_append_string(cell, keywords[(size_t)keyword]);
    else
        write_number(value, cell);
}

/* Its id is 0 or "batch" in 22.05, has that as step_id in 23.02, and is "17.0" since 23.11. */
static void write_step_id(const json_t *step, struct buffer *cell) {
    const json_t *id = find(step, "id");

    if (json_is_object(id))
        id = find(id, "step_id");
    if (json_is_string(id)) {
        const char *text = json_string_value(id), *dot = strchr(text, '.');

        buffer_append_string(cell, dot ? dot + 1 : text);
    } else if (id)
        write_number(id, cell);
    else
        write_text(find(step, "name"), cell);
}

static const struct origin shared_origins[] = {
    {SACCT_START, "time.start", write_number},
    {SACCT_END, "time.end", write_number},
    {SACCT_ELAPSED_RAW, "time.elapsed", write_number},
    {SACCT_SUSPENDED, "time.suspended", write_number},
    {SACCT_TOTAL_CPU, "time.total", write_cpu_time},
    {SACCT_USER_CPU, "time.user", write_cpu_time},
    {SACCT_SYSTEM_CPU, "time.system", write_cpu_time},
    {SACCT_EXIT_CODE, "exit_code", write_exit_code},
    {SACCT_ALLOC_TRES, "tres.allocated", write_allocation},
    {0},
};

static const struct origin job_origins[] = {
    {SACCT_ID_RAW, "job_id", write_number},
    {SACCT_CLUSTER, "cluster", write_text},
    {SACCT_NAME, "name", write_text},
    {SACCT_ACCOUNT, "account", write_text},
    {SACCT_PARTITION, "partition", write_text},
    {SACCT_WORK_DIR, "working_directory", write_text},
    {SACCT_COMMENT, "comment.job", write_text},
    {SACCT_ADMIN_COMMENT, "comment.administrator", write_text},
    {SACCT_SUBMIT, "time.submission", write_number},
    {SACCT_TIMELIMIT_RAW, "time.limit", write_number},
    {SACCT_DERIVED_EXIT_CODE, "derived_exit_code", write_exit_code},
    {SACCT_RESTARTS, "restart_cnt", write_number},
    {SACCT_NODE_LIST, "nodes", write_text},
    {SACCT_REQ_CPUS, "required.CPUs", write_number},
    {SACCT_REQ_TRES, "tres.requested", write_allocation},
    {SACCT_REQ_MEM, "tres.requested", write_memory},
    {0},
};

/* What sacct's text calls TRESUsageIn is under "requested", although it was measured. */
static const struct origin step_origins[] = {
    {SACCT_ID_RAW, "step", write_step_id},
    {SACCT_NODES, "nodes.count", write_number},
    {SACCT_TASKS, "tasks.count", write_number},
    {SACCT_USAGE_MAX, "tres.requested.max", write_usage},
    {SACCT_USAGE_AVE, "tres.requested.average", write_usage},
    {SACCT_USAGE_TOTAL, "tres.requested.total", write_usage},
    {SACCT_AVE_RSS, "tres.requested.average", write_memory},
    {SACCT_REQ_FREQUENCY, "CPU.requested_frequency.max", write_frequency},
    {SACCT_AVE_FREQUENCY, "statistics.CPU.actual_frequency", write_number},
    {SACCT_ENERGY_RAW, "statistics.energy.consumed", write_number},
    {0},
};

static bool starts_a_path(const struct origin *origins, const char *key) {
    size_t length = strlen(key);

    for (; origins->path; origins++)
        if (strcspn(origins->path, ".") == length && strncmp(origins->path, key, length) == 0)
            return true;
    return false;
}

bool sacct_json_uses(const char *key) {
    static const char *const others[] = {"state", "kill_request_user", "user", "association"};

    for (size_t i = 0; i < ELEMENTS(others); i++)
        if (strcmp(key, others[i]) == 0)
            return true;
    return starts_a_path(shared_origins, key) || starts_a_path(job_origins, key);
}

static void pack_cell(const json_t *entry, const struct origin *origin, struct buffer *packed) {
    const json_t *value = find(entry, origin->path);

    if (!value)
        return;
    buffer_append_char(packed, (char)origin->column);
    origin->write(value, packed);
    buffer_append_char(packed, '\0');
}

static void pack(const json_t *entry, const struct origin *own_origins, struct buffer *packed) {
    if (find(entry, "state"))
        pack_cell(entry, &(struct origin){SACCT_STATE, "", write_state}, packed);
    for (const struct origin *origin = shared_origins; origin->path; origin++)
        pack_cell(entry, origin, packed);
    for (const struct origin *origin = own_origins; origin->path; origin++)
        pack_cell(entry, origin, packed);
    buffer_append_char(packed, END_OF_ROW);
}

void sacct_json_pack_job(const json_t *job, struct buffer *packed) {
    pack_cell(job, &(struct origin){SACCT_USER, "", write_user}, packed);
    pack(job, job_origins, packed);
}

void sacct_json_pack_step(const json_t *step, struct buffer *packed) {
    pack(step, step_origins, packed);
}

const char *sacct_json_unpack(const char *packed, struct sacct_row *row) {
    for (size_t column = 0; column < N_SACCT_COLUMNS; column++) {
        row->has[column] = false;
        row->cells[column] = "";
    }
    for (; *packed != END_OF_ROW; packed += 1 + strlen(packed + 1) + 1) {
        row->has[(unsigned char)*packed] = true;
        row->cells[(unsigned char)*packed] = packed + 1;
    }
    return packed + 1;
}
