#include "client/profctl/import/sacct-entry.h"

#include <ctype.h>
#include <stdlib.h>
#include <strings.h>

#include "client/profctl/import/plain-figure.h"
#include "client/support/human/values.h"
#include "client/support/slurm/resources.h"
#include "common/base/alloc.h"
#include "common/records/hostlist.h"

/* Slurm schedules a job with no limit as if it had this one. */
#define YEAR_S (365 * 86400.0)
/* Outside these, a figure is no CPU's clock. Some releases show AveCPUFreq 1,000 times too low. */
#define LEAST_MHZ 200
#define MOST_MHZ 10000

/* After a failure every figure is UNKNOWN, so that only the first is reported. */
struct parser {
    const struct sacct_row *row;
    struct spelling *spelling;
    struct error *error;
    int result;
};

static double parse_text(struct parser *parser, enum sacct_column column, const char *text,
                         enum unit unit, const char *plain_unit) {
    const struct field field = {"", 0, unit};
    json_auto_t *value = NULL;

    if (parser->result < 0 || sacct_means_unknown(text))
        return UNKNOWN;

    const char *name = sacct_column_name(column);
    parser->spelling->plain_unit = plain_unit;
    parser->result = value_parse(&field, name, text, parser->spelling, &value, parser->error);
    if (parser->result == 0 && json_number_value(value) < 0)
        parser->result = error_set(parser->error, -EINVAL, "%s is negative: %.60s", name, text);
    return parser->result < 0 ? UNKNOWN : json_number_value(value);
}

static double parse_cell(struct parser *parser, enum sacct_column column, enum unit unit) {
    return parse_text(parser, column, parser->row->cells[column], unit, NULL);
}

/* sacct writes 1,024 nodes as 1K. */
static double parse_count(struct parser *parser, enum sacct_column column) {
    return if_positive(round(parse_cell(parser, column, UNIT_NUMBER)));
}

static double parse_time(struct parser *parser, enum sacct_column column) {
    bool was_sound = parser->result == 0;
    double time = parse_cell(parser, column, UNIT_UNIX_TIME);

    if (was_sound && parser->result < 0)
        error_prepend(parser->error, "run sacct with SLURM_TIME_FORMAT=%%s: ");
    return if_positive(time);
}

static double parse_minutes(struct parser *parser, enum sacct_column column) {
    return parse_text(parser, column, parser->row->cells[column], UNIT_SECONDS, "min");
}

static enum job_state parse_state(struct parser *parser) {
    static const char *const words[] = {
        [STATE_UNFINISHED] = (" PENDING PD RUNNING R SUSPENDED S COMPLETING CG CONFIGURING CF "
                              "STOPPED ST SIGNALING SI STAGE_OUT SO RESV_DEL_HOLD RD "),
        [STATE_COMPLETED] = " COMPLETED CD ",
        [STATE_FAILED] = " FAILED F BOOT_FAIL BF LAUNCH_FAILED ",
        [STATE_CANCELLED] = " CANCELLED CA ",
        [STATE_TIMEOUT] = " TIMEOUT TO DEADLINE DL ",
        [STATE_OUT_OF_MEMORY] = " OUT_OF_MEMORY OUT_OF_ME OOM ",
        [STATE_INTERRUPTED] = (" REQUEUED RQ REQUEUE_HOLD RH REQUEUE_FED RF SPECIAL_EXIT SE "
                               "PREEMPTED PR NODE_FAIL NF "),
        [STATE_RESIZED] = " RESIZING RS ",
        [STATE_REVOKED] = " REVOKED RV ",
    };
    const char *text = parser->row->cells[SACCT_STATE];
    CLEANUP(buffer_done) struct buffer word = {0};

    if (!parser->row->has[SACCT_STATE])
        return STATE_UNSTATED;
    buffer_printf(&word, " %.*s ", (int)strcspn(text, " +"), text);
    for (enum job_state state = STATE_UNFINISHED; state < ELEMENTS(words); state++)
        if (strcasestr(words[state], buffer_string(&word)))
            return state;
    parser->result =
        error_set(parser->error, -EINVAL, "State \"%.60s\" is not one of Slurm's", text);
    return STATE_UNSTATED;
}

static double parse_canceller(const char *state) {
    const char *by = strstr(state, " by ");

    return by ? (double)strtoul(by + strlen(" by "), NULL, 10) : UNKNOWN;
}

static struct exit_code parse_exit_code(const char *text) {
    char *end;
    struct exit_code code = {(unsigned)strtoul(text, &end, 10)};

    code.signal = *end == ':' ? (unsigned)strtoul(end + 1, NULL, 10) : 0;
    return code;
}

static void parse_times(struct parser *parser, struct sacct_entry *entry) {
    const struct sacct_row *row = parser->row;

    entry->submitted_at = parse_time(parser, SACCT_SUBMIT);
    entry->started_at = parse_time(parser, SACCT_START);
    entry->ended_at = parse_time(parser, SACCT_END);

    double span_s = entry->ended_at - entry->started_at -
                    known_or(parse_cell(parser, SACCT_SUSPENDED, UNIT_SECONDS), 0);
    entry->elapsed_s = known_or(parse_cell(parser, SACCT_ELAPSED_RAW, UNIT_SECONDS),
                                known_or(parse_cell(parser, SACCT_ELAPSED, UNIT_SECONDS), span_s));

    if (entry->state == STATE_UNSTATED && row->has[SACCT_END] && !known(entry->ended_at))
        entry->state = STATE_UNFINISHED;
    /* A job that is cancelled while it waits may get that moment as its start. */
    entry->never_started = !(entry->elapsed_s > 0) &&
                           ((row->has[SACCT_START] && !known(entry->started_at)) ||
                            strcasecmp(row->cells[SACCT_NODE_LIST], "None assigned") == 0 ||
                            (entry->elapsed_s == 0 && entry->state != STATE_COMPLETED &&
                             entry->state != STATE_FAILED && entry->state != STATE_OUT_OF_MEMORY &&
                             entry->state != STATE_INTERRUPTED));
}

static double count_listed_nodes(const char *text) {
    CLEANUP(hostlist_done) struct hostlist list = {0};
    struct error ignored;

    return !sacct_means_unknown(text) && hostlist_expand(&list, text, &ignored) == 0
               ? (double)list.count
               : UNKNOWN;
}

static double resource(const struct sacct_row *row, const char *name) {
    return if_positive(known_or(tres_amount(row->cells[SACCT_ALLOC_TRES], name),
                                tres_amount(row->cells[SACCT_REQ_TRES], name)));
}

static void parse_allocation(struct parser *parser, struct sacct_entry *entry) {
    const char *const *cells = parser->row->cells;

    entry->cores = known_or(parse_count(parser, SACCT_CPUS), round(resource(parser->row, "cpu")));
    entry->cores = known_or(entry->cores, parse_count(parser, SACCT_REQ_CPUS));
    entry->nodes = known_or(parse_count(parser, SACCT_NODES), round(resource(parser->row, "node")));
    if (!known(entry->nodes))
        entry->nodes = count_listed_nodes(cells[SACCT_NODE_LIST]);
    entry->gpus = known_or(tres_gpus(cells[SACCT_ALLOC_TRES]), tres_gpus(cells[SACCT_REQ_TRES]));
    entry->gpus = known_or(entry->gpus, gres_gpus(cells[SACCT_ALLOC_GRES], NULL));
}

/* Before 21.08, ReqMem ends in n for each node or c for each allocated CPU, and so gives the limit.
 * Since then it is what the whole job asked for, and ends in ? where Slurm cannot tell. */
static void parse_memory_limit(struct parser *parser, struct sacct_entry *entry) {
    const char *const *cells = parser->row->cells;
    CLEANUP(freep) char *text = xstrdup(cells[SACCT_REQ_MEM]);
    char *last = text + strlen(text) - (*text != '\0');
    double nodes = known_or(entry->nodes, 1), per_node = 1 / nodes;
    bool has_suffix = isdigit((unsigned char)*text) && strchr("nc?", *last);

    if (has_suffix) {
        per_node = *last == 'n' ? 1 : *last == 'c' ? ceil(entry->cores / nodes) : UNKNOWN;
        *last = '\0';
    }

    double bytes =
        if_positive(parse_text(parser, SACCT_REQ_MEM, text, UNIT_BYTES, "MiB") * per_node);
    double allocated = if_positive(tres_amount(cells[SACCT_ALLOC_TRES], "mem")) / nodes;
    entry->allocated_bytes = round(known_or(allocated, has_suffix ? bytes : UNKNOWN));
    entry->requested_bytes = round(known_or(bytes, resource(parser->row, "mem") / nodes));
}

/* MaxRSS is that of one task. The fullest node is taken to hold it, and its share of the others. */
static void parse_peak(struct parser *parser, struct sacct_entry *entry) {
    const char *const *cells = parser->row->cells;
    double tasks = parse_count(parser, SACCT_TASKS), nodes = known_or(entry->nodes, 1);
    double largest = if_positive(known_or(parse_cell(parser, SACCT_MAX_RSS, UNIT_BYTES),
                                          tres_amount(cells[SACCT_USAGE_MAX], "mem")));
    double total = if_positive(known_or(tres_amount(cells[SACCT_USAGE_TOTAL], "mem"),
                                        parse_cell(parser, SACCT_AVE_RSS, UNIT_BYTES) * tasks));
    double other = known_or((total - largest) / (tasks - 1), largest);

    entry->peak_bytes =
        round(known(largest) && tasks > 1 ? largest + (ceil(tasks / nodes) - 1) * fmax(other, 0)
                                          : fmax(largest, total / nodes));
    entry->lacks_tasks =
        known(largest) && !known(tasks) && !known(total) && !(entry->cores <= nodes);
}

/* Hertz and joules have decimal prefixes, unlike Slurm's other figures. */
static double parse_decimal(const char *text, double plain_unit) {
    static const char prefixes[] = "KMGTP";
    char *end;
    double value = strtod(text, &end);
    const char *prefix = *end ? strchr(prefixes, toupper((unsigned char)*end)) : NULL;

    if (prefix && !end[1])
        return if_positive(value * pow(1000, (double)(prefix - prefixes + 1)));
    return *end ? UNKNOWN : if_positive(value * plain_unit);
}

/* A plain number is in kHz. */
static double parse_mhz(const char *text) {
    double mhz = round(parse_decimal(text, 1e3) / 1e6);

    return mhz >= LEAST_MHZ && mhz <= MOST_MHZ ? mhz : UNKNOWN;
}

/* A single frequency and the top of a range both show as the maximum. What a keyword stands for
 * depends on the node, so there the measured clock stands in. High is no cap. */
static double parse_clock(const char *const *cells) {
    static const char *const caps[] = {"Low", "Medium", "Highm1"};

    for (size_t i = 0; i < ELEMENTS(caps); i++)
        if (strcasecmp(cells[SACCT_REQ_FREQUENCY], caps[i]) == 0)
            return parse_mhz(cells[SACCT_AVE_FREQUENCY]);
    return parse_mhz(cells[SACCT_REQ_FREQUENCY]);
}

/* A job is worth keeping without its energy, so a bad cell costs only itself. */
static double parse_energy(const struct parser *parser) {
    const char *const *cells = parser->row->cells;
    struct error ignored;
    struct parser lenient = {parser->row, parser->spelling, &ignored};

    return known_or(known_or(if_positive(parse_cell(&lenient, SACCT_ENERGY_RAW, UNIT_JOULES)),
                             parse_decimal(cells[SACCT_ENERGY], 1)),
                    if_positive(tres_amount(cells[SACCT_ALLOC_TRES], "energy")));
}

/* gres/gpuutil is in percent of one GPU. Where Slurm cannot sample the GPUs it shows 0, and then it
 * shows no use of their memory either. */
static double busy_gpus_in(const char *usage) {
    double percent = tres_amount(usage, "gres/gpuutil");

    return percent > 0 || tres_amount(usage, "gres/gpumem") > 0 ? percent / 100 : UNKNOWN;
}

static double parse_busy_gpus(struct parser *parser) {
    const char *const *cells = parser->row->cells;
    double of_task =
        known_or(busy_gpus_in(cells[SACCT_USAGE_AVE]), busy_gpus_in(cells[SACCT_USAGE_MAX]));

    return known_or(busy_gpus_in(cells[SACCT_USAGE_TOTAL]),
                    of_task * known_or(parse_count(parser, SACCT_TASKS), 1));
}

double sacct_real_limit_s(double limit_s) {
    return limit_s < YEAR_S ? if_positive(limit_s) : UNKNOWN;
}

int sacct_entry_parse(const struct sacct_row *row, struct spelling *spelling,
                      struct sacct_entry *entry, struct error *error) {
    struct parser parser = {row, spelling, error};

    entry->state = parse_state(&parser);
    entry->cancelled_by = parse_canceller(row->cells[SACCT_STATE]);
    entry->exit = parse_exit_code(row->cells[SACCT_EXIT_CODE]);
    entry->worst_step_exit = parse_exit_code(row->cells[SACCT_DERIVED_EXIT_CODE]);
    entry->restarts = parse_cell(&parser, SACCT_RESTARTS, UNIT_COUNT);
    parse_times(&parser, entry);
    parse_allocation(&parser, entry);

    entry->requested_s = sacct_real_limit_s(known_or(parse_minutes(&parser, SACCT_TIMELIMIT_RAW),
                                                     parse_minutes(&parser, SACCT_TIMELIMIT)));
    parse_memory_limit(&parser, entry);
    parse_peak(&parser, entry);
    entry->mhz = parse_clock(row->cells);
    entry->energy_j = parse_energy(&parser);
    entry->busy_gpus = parse_busy_gpus(&parser);

    double parts_s = parse_cell(&parser, SACCT_USER_CPU, UNIT_SECONDS) +
                     known_or(parse_cell(&parser, SACCT_SYSTEM_CPU, UNIT_SECONDS), 0);
    entry->cpu_s =
        if_positive(known_or(parse_cell(&parser, SACCT_TOTAL_CPU, UNIT_SECONDS), parts_s));
    return parser.result < 0 ? -EINVAL : 0;
}
