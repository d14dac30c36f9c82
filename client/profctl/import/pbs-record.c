#include "client/profctl/import/pbs-record.h"

#include <ctype.h>
#include <errno.h>
#include <stdlib.h>

#include "client/profctl/import/plain-figure.h"
#include "client/support/human/units.h"
#include "common/base/alloc.h"

#define KEY_CHARACTERS "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789_.-"
#define WORD_BYTES 8

static const char *const keys[N_PBS_KEYS] = {
    [PBS_USER] = "user",
    [PBS_GROUP] = "group",
    [PBS_ACCOUNT] = "account",
    [PBS_PROJECT] = "project",
    [PBS_JOB_NAME] = "jobname",
    [PBS_QUEUE] = "queue",
    [PBS_CTIME] = "ctime",
    [PBS_QTIME] = "qtime",
    [PBS_START] = "start",
    [PBS_END] = "end",
    [PBS_EXEC_HOST] = "exec_host",
    [PBS_EXEC_VNODE] = "exec_vnode",
    [PBS_EXIT_STATUS] = "Exit_status",
    [PBS_RUN_COUNT] = "run_count",
    [PBS_START_COUNT] = "start_count",
    [PBS_NCPUS] = "Resource_List.ncpus",
    [PBS_NGPUS] = "Resource_List.ngpus",
    [PBS_GPUS] = "Resource_List.gpus",
    [PBS_GPU] = "Resource_List.gpu",
    [PBS_NODECT] = "Resource_List.nodect",
    [PBS_NODES] = "Resource_List.nodes",
    [PBS_PLACE] = "Resource_List.place",
    [PBS_WALLTIME] = "Resource_List.walltime",
    [PBS_MEM] = "Resource_List.mem",
    [PBS_PMEM] = "Resource_List.pmem",
    [PBS_VMEM] = "Resource_List.vmem",
    [PBS_PVMEM] = "Resource_List.pvmem",
    [PBS_USED_WALLTIME] = "resources_used.walltime",
    [PBS_USED_CPUT] = "resources_used.cput",
    [PBS_USED_MEM] = "resources_used.mem",
    [PBS_USED_VMEM] = "resources_used.vmem",
    [PBS_USED_ENERGY] = "resources_used.energy",
    [PBS_USED_GPU_PERCENT] = "resources_used.GPU_smUtilization_average_per_node_gpu",
};

void pbs_record_done(struct pbs_record *record) {
    buffer_done(&record->text);
}

static bool starts_pair(const char *text) {
    size_t length = strspn(text, KEY_CHARACTERS);

    return length > 0 && text[length] == '=';
}

/* Torque quotes nothing, so a value goes on up to the next key. */
static char *end_of_bare_value(char *value) {
    char *end = strchrnul(value, ' ');

    for (char *word; *(word = end + strspn(end, " ")) && !starts_pair(word);)
        end = strchrnul(word, ' ');
    return end;
}

/* Ends the value with a NUL, and moves past it. */
static char *cut_value(char **text) {
    char *value = *text;
    char *quote = *value == '"' || *value == '\'' ? strchr(value + 1, *value) : NULL;
    bool is_quoted = quote && (!quote[1] || quote[1] == ' ');
    char *end = is_quoted ? quote : end_of_bare_value(value);

    *text = end + (*end != '\0');
    *end = '\0';
    return value + is_quoted;
}

/* The first value of a key counts, since the user's name comes before any text of the user's. */
static void cut_pairs(struct pbs_record *record, char *text) {
    while (*(text += strspn(text, " "))) {
        if (!starts_pair(text)) {
            text = strchrnul(text, ' ');
            continue;
        }

        const char *name = strsep(&text, "=");
        char *value = cut_value(&text);
        for (enum pbs_key key = 0; key < N_PBS_KEYS; key++)
            if (!record->values[key] && *keys[key] == *name && strcmp(keys[key], name) == 0)
                record->values[key] = value;
    }
}

int pbs_record_parse(struct pbs_record *record, const char *line, struct error *error) {
    const char *type = strchr(line, ';');

    *record = (struct pbs_record){.text = record->text};
    if (!type || !isalpha((unsigned char)type[1]) || type[2] != ';' || !type[3] || type[3] == ';')
        return error_set(error, -EINVAL, "it does not start with DATE TIME;TYPE;ID;");

    record->type = type[1];
    record->text.length = 0;
    buffer_append_string(&record->text, type + 3);

    char *rest = buffer_string(&record->text);
    record->id = strsep(&rest, ";");
    if (rest && (record->type == 'E' || record->type == 'R'))
        cut_pairs(record, rest);
    return 0;
}

static double checked(struct pbs_record *record, enum pbs_key key, double figure) {
    if (!known(figure) && !record->has_bad_value) {
        record->has_bad_value = true;
        record->bad_key = key;
    }
    return figure;
}

int pbs_record_check(const struct pbs_record *record, struct error *error) {
    return record->has_bad_value ? error_set(error, -EINVAL, "cannot read %s=%.60s",
                                             keys[record->bad_key], record->values[record->bad_key])
                                 : 0;
}

double pbs_number(struct pbs_record *record, enum pbs_key key) {
    return record->values[key] ? checked(record, key, plain_figure(record->values[key])) : UNKNOWN;
}

static double parse_amount(enum unit unit, const char *text) {
    struct spelling spelling = {.settled = SPELT_DECIMAL_POINT | SPELT_BINARY_BYTES};
    double amount;

    return units_parse(unit, text, &spelling, &amount) == 0 && amount >= 0 ? amount : UNKNOWN;
}

double pbs_seconds(struct pbs_record *record, enum pbs_key key) {
    const char *text = record->values[key];

    return text ? checked(record, key, parse_amount(UNIT_SECONDS, text)) : UNKNOWN;
}

/* Such as 4gb, or 512mw in words. */
static double parse_size(const char *text) {
    size_t length = strlen(text);

    if (length == 0 || tolower((unsigned char)text[length - 1]) != 'w')
        return parse_amount(UNIT_BYTES, text);

    CLEANUP(freep) char *in_words = must(strndup(text, length - 1));
    return parse_amount(UNIT_BYTES, in_words) * WORD_BYTES;
}

double pbs_bytes(struct pbs_record *record, enum pbs_key key) {
    return record->values[key] ? checked(record, key, parse_size(record->values[key])) : UNKNOWN;
}

static bool lacks_unit(const char *size) {
    return size && !size[strspn(size, "0123456789")];
}

static bool is_whole_clock(const char *time) {
    const char *minutes = time ? strchr(time, ':') : NULL;

    return minutes && strlen(minutes) >= strlen(":MM:SS");
}

/* Torque writes them in any order, and CPU time as plain seconds. */
bool pbs_use_is_whole(const struct pbs_record *record) {
    const char *walltime = record->values[PBS_USED_WALLTIME], *cput = record->values[PBS_USED_CPUT];

    return is_whole_clock(walltime) && (!cput || cput < walltime || is_whole_clock(cput)) &&
           !lacks_unit(record->values[PBS_USED_MEM]) && !lacks_unit(record->values[PBS_USED_VMEM]);
}

/* PBS Professional writes 0*16 for sixteen cores, and Torque lists them, as in 0-3,8. */
static double count_cores(char *slots) {
    const char *times = slots ? strchr(slots, '*') : NULL;
    double cores = 0;

    if (!slots || times)
        return times ? plain_figure(times + 1) : 1;
    for (char *last; (last = strsep(&slots, ","));) {
        double first = plain_figure(strsep(&last, "-"));

        cores += (last ? plain_figure(last) : first) - first + 1;
    }
    return cores;
}

/* A chunk is on one host, though perhaps on several of its vnodes:
 * (n1[0]:ncpus=2:mem=4gb+n1[1]:ncpus=2:mem=4gb). */
static void add_chunk(char *chunk, struct allotment *allotment) {
    for (char *value; (value = strsep(&chunk, ":+"));) {
        const char *name = strsep(&value, "=");

        if (value && strcmp(name, "mem") == 0)
            allotment->bytes += parse_size(value);
        else if (value && strcmp(name, "ngpus") == 0)
            allotment->gpus += plain_figure(value);
    }
}

void pbs_place(struct pbs_record *record, struct placement *placement) {
    const char *listed = record->values[PBS_EXEC_HOST], *vnodes = record->values[PBS_EXEC_VNODE];
    CLEANUP(freep) char *hosts_copy = listed && *listed ? xstrdup(listed) : NULL;
    CLEANUP(freep) char *chunks_copy = vnodes ? xstrdup(vnodes) : NULL;

    for (char *hosts = hosts_copy, *chunks = chunks_copy, *slots; (slots = strsep(&hosts, "+"));) {
        char *host = strsep(&slots, "/");
        struct allotment allotment = {count_cores(slots)};

        add_chunk(strsep(&chunks, ")"), &allotment);
        checked(record, PBS_EXEC_HOST, allotment.cores >= 0 ? 0 : UNKNOWN);
        checked(record, PBS_EXEC_VNODE, allotment.bytes + allotment.gpus);
        /* A port may follow the name. */
        placement_add(placement, strsep(&host, ":"), allotment);
    }
}

/* Such as 2:ppn=8:gpus=2+n07:gpus=1, where a host's name counts once. */
double pbs_sum_over_nodes(const struct pbs_record *record, const char *property) {
    const char *request = record->values[PBS_NODES];
    CLEANUP(freep) char *copy = request ? xstrdup(request) : NULL;
    double sum = UNKNOWN;

    for (char *rest = copy, *part; (part = strsep(&rest, "+"));) {
        double nodes = known_or(plain_figure(strsep(&part, ":")), 1);

        for (char *value; (value = strsep(&part, ":#"));)
            if (strcmp(strsep(&value, "="), property) == 0)
                sum = known_or(sum, 0) + nodes * plain_figure(value);
    }
    return sum;
}
