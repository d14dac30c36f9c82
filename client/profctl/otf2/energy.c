#include "client/profctl/otf2/energy.h"

#include <ctype.h>
#include <fnmatch.h>
#include <strings.h>

#include "common/base/alloc.h"

/* How a sample relates to the energy since the one before. */
enum reading {
    READING_NONE, /* it is no energy, or not plainly */
    READING_TOTAL_J,
    READING_POINT_W,
    READING_PAST_W, /* the mean since the sample before */
    READING_NEXT_W, /* the mean until the next */
};

struct counter {
    enum reading reading;
    double scale; /* to joules or watts */
    const char *name, *node;
    bool is_of_node;

    double first_s, last_s, last_value; /* unknown before its first sample */
    double energy_j;
};

static const struct {
    const char *symbol;
    bool is_power;
    double scale;
} units[] = {
    {"J", false, 1},       {"kJ", false, 1e3},  {"mJ", false, 1e-3}, {"uJ", false, 1e-6},
    {"µJ", false, 1e-6},   {"nJ", false, 1e-9}, {"Ws", false, 1},    {"Wh", false, 3600},
    {"kWh", false, 3.6e6}, {"W", true, 1},      {"kW", true, 1e3},   {"mW", true, 1e-3},
    {"uW", true, 1e-6},    {"µW", true, 1e-6},
};

/* Events of PAPI with a fixed unit, which plugins of Score-P do not pass on. */
static const struct {
    const char *pattern, *symbol;
} papi_events[] = {
    {"*rapl:::*_ENERGY:PACKAGE*", "nJ"},
    {"*rocm_smi:::energy_count:*", "uJ"},
};

/* A name with any other word may be that of a part, such as a package or a GPU. */
static const char *const node_words[] = {"node", "blade", NULL};
static const char *const plain_words[] = {
    "energy", "power", "total", "consumed", "cray", "pm", "hdeem", "ipmi", "bmc", NULL,
};

static const char *symbol_of(const char *name, const char *unit) {
    if (fnmatch("joule?(s)", unit, FNM_CASEFOLD | FNM_EXTMATCH) == 0)
        return "J";
    if (fnmatch("watt?(s)", unit, FNM_CASEFOLD | FNM_EXTMATCH) == 0)
        return "W";

    bool has_unit = *unit && strcmp(unit, "#") != 0;
    for (size_t i = 0; !has_unit && i < ELEMENTS(papi_events); i++)
        if (fnmatch(papi_events[i].pattern, name, 0) == 0)
            return papi_events[i].symbol;
    return unit;
}

static enum reading reading_of(bool is_power, OTF2_MetricMode mode) {
    switch (mode) {
    case OTF2_METRIC_ACCUMULATED_START:
    case OTF2_METRIC_ACCUMULATED_POINT:
        return is_power ? READING_NONE : READING_TOTAL_J;
    case OTF2_METRIC_ABSOLUTE_POINT:
        return is_power ? READING_POINT_W : READING_NONE;
    case OTF2_METRIC_ABSOLUTE_LAST:
        return is_power ? READING_PAST_W : READING_NONE;
    case OTF2_METRIC_ABSOLUTE_NEXT:
        return is_power ? READING_NEXT_W : READING_NONE;
    default:
        return READING_NONE;
    }
}

static bool is_among(const char *word, size_t length, const char *const *words) {
    for (; *words; words++)
        if (strlen(*words) == length && strncasecmp(word, *words, length) == 0)
            return true;
    return false;
}

/* The scope alone does not tell: Score-P gives the node's to all that is read once on a host. */
static bool names_whole_node(const char *name, bool has_scope_of_node) {
    bool says_node = false;

    for (size_t length; *name; name += length > 0 ? length : 1) {
        for (length = 0; isalnum((unsigned char)name[length]);)
            length++;
        if (is_among(name, length, node_words))
            says_node = true;
        else if (length > 0 && !is_among(name, length, plain_words))
            return false;
    }
    return says_node || has_scope_of_node;
}

static struct counter make_counter(const struct definitions *definitions,
                                   const struct location *location, OTF2_SystemTreeNodeRef scope,
                                   const struct metric_member *member) {
    struct counter counter = {.first_s = UNKNOWN, .last_s = UNKNOWN, .last_value = UNKNOWN};
    const struct tree_node *part = catalogue_find(&definitions->tree, scope);
    const struct tree_node *node = part ? definitions_node(definitions, scope) : location->node;

    if (!member)
        return counter;
    counter.name = definitions_string(definitions, member->name);
    counter.node = node ? definitions_string(definitions, node->name) : NULL;
    counter.is_of_node = node && node->has_process && (!part || part == node) &&
                         names_whole_node(counter.name, part == node);

    const char *symbol = symbol_of(counter.name, definitions_string(definitions, member->unit));
    for (size_t i = 0; i < ELEMENTS(units); i++)
        if (strcmp(symbol, units[i].symbol) == 0) {
            counter.reading = reading_of(units[i].is_power, member->mode);
            counter.scale = units[i].scale * member->scale;
        }
    return counter;
}

static void take_sample(struct counter *counter, double time_s, double value) {
    double interval_s = time_s - counter->last_s, before = counter->last_value;
    double amount = counter->reading == READING_TOTAL_J   ? value - before
                    : counter->reading == READING_POINT_W ? (before + value) / 2 * interval_s
                    : counter->reading == READING_PAST_W  ? value * interval_s
                                                          : before * interval_s;

    /* A total that falls has wrapped or been reset, and nothing says at what value. */
    if (known(counter->first_s))
        counter->energy_j += amount >= 0 ? amount * counter->scale : UNKNOWN;
    else
        counter->first_s = time_s;
    counter->last_s = time_s;
    counter->last_value = value;
}

void energy_add(struct energy *energy, const struct definitions *definitions,
                const struct location *location, double time_s, OTF2_MetricRef reference,
                uint8_t count, const OTF2_Type *types, const OTF2_MetricValue *values) {
    const struct metric *metric = catalogue_find(&definitions->metrics, reference);
    const struct metric *class =
        metric ? catalogue_find(&definitions->metrics, metric->class) : NULL;

    if (!class || class->count != count || count == 0)
        return;

    if (!intmap_get(&energy->by_metric, reference)) {
        intmap_put(&energy->by_metric, reference, energy->count + 1);
        energy->counters = xgrow(energy->counters, &energy->capacity, energy->count + count,
                                 sizeof *energy->counters);
        for (size_t i = 0; i < count; i++)
            energy->counters[energy->count++] =
                make_counter(definitions, location, metric->scope,
                             catalogue_find(&definitions->metric_members, class->members[i]));
    }

    struct counter *counters = &energy->counters[intmap_get(&energy->by_metric, reference) - 1];
    for (size_t i = 0; i < count; i++)
        if (counters[i].reading != READING_NONE)
            take_sample(&counters[i], time_s,
                        types[i] == OTF2_TYPE_DOUBLE  ? values[i].floating_point
                        : types[i] == OTF2_TYPE_INT64 ? (double)values[i].signed_int
                                                      : (double)values[i].unsigned_int);
}

void energy_finish_location(struct energy *energy, json_t *array) {
    for (size_t i = 0; i < energy->count; i++) {
        const struct counter *counter = &energy->counters[i];

        /* json_real() gives NULL for what is not finite. */
        if (counter->last_s > counter->first_s)
            json_push(array, json_pack("{ss ss? sb sfsf so?}", "name", counter->name, "node",
                                       counter->node, "whole_node", counter->is_of_node, "first",
                                       counter->first_s, "last", counter->last_s, "energy_j",
                                       json_real(counter->energy_j)));
    }
    energy->count = 0;
    intmap_done(&energy->by_metric);
}
