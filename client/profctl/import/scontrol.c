/* What `scontrol show node` prints, on one line for each node or on several. */
#include "client/profctl/import/derived.h"
#include "client/support/slurm/node-class.h"
#include "client/support/slurm/pairs.h"
#include "client/support/slurm/resources.h"
#include "common/base/alloc.h"

#define FIRST_KEY "NodeName="

bool scontrol_starts_node(const char *line) {
    return strncmp(line + strspn(line, " \t"), FIRST_KEY, strlen(FIRST_KEY)) == 0;
}

static json_t *split_names(const char *list) {
    CLEANUP(freep) char *copy = xstrdup(list);
    json_t *names = must(json_array());

    for (char *rest = copy, *name; (name = strsep(&rest, ","));)
        if (*name)
            json_push(names, json_string(name));
    return names;
}

static int describe(const json_t *pairs, json_t *record, struct error *error) {
    const char *features = json_text(pairs, "AvailableFeatures");
    double memory_mib = scontrol_figure(pairs, "RealMemory");
    struct slurm_node node = {
        .name = json_word(pairs, "NodeName"),
        .features = features ? features : json_word(pairs, "Features"),
        .gres = json_word(pairs, "Gres"),
        .cpus = scontrol_figure(pairs, "CPUTot"),
        .sockets = scontrol_figure(pairs, "Sockets"),
        /* 1 is Slurm's default, where a site has not said. */
        .memory_bytes = memory_mib > 1 ? memory_mib * MIB : UNKNOWN,
    };

    /* A node that breaks off early would get the class of other hardware. */
    if (!known(node.cpus) || !known(memory_mib) || !json_member(pairs, "State"))
        return error_set(error, -EINVAL,
                         "the node lacks CPUTot, RealMemory or State; use: scontrol show node");

    CLEANUP(freep) char *class = slurm_class_of(&node);
    json_put_text(record, "name", node.name);
    json_put_text(record, "class", class);
    json_put(record, "partitions", split_names(json_word(pairs, "Partitions")));
    record_offer_figure(record, "cores", node.cpus);
    record_offer_figure(record, "memory_bytes", node.memory_bytes);
    record_offer_figure(record, "gpus", known_or(gres_gpus(node.gres, NULL), 0));
    return 0;
}

static int take_node(struct import_file *import, size_t first_line, struct error *error) {
    CLEANUP(buffer_done) struct buffer text = {0};
    const struct line *line = source_peek(&import->source, 0);

    do {
        buffer_printf(&text, "%s ", line->text ? line->text : "");
        source_skip(&import->source, 1);
        line = source_peek(&import->source, 0);
    } while (line && !(line->text && scontrol_starts_node(line->text)));

    json_auto_t *pairs = scontrol_parse_pairs(buffer_string(&text));
    json_auto_t *record = must(json_object());
    struct row row = ROW(RECORD_NODE, record, first_line);

    row.is_slurms_view = true;
    /* The first leaves out the cores that are kept for the system. */
    row.cpus_for_jobs =
        known_or(scontrol_figure(pairs, "CPUEfctv"), scontrol_figure(pairs, "CPUTot"));
    if (describe(pairs, record, error) == 0)
        return import_emit(import, &row, error);
    import_reject(import, first_line, error);
    return 0;
}

int read_scontrol(struct import_file *import, struct error *error) {
    int r = 0;

    for (const struct line *line; r == 0 && (line = source_peek(&import->source, 0));)
        r = take_node(import, line->number, error);
    return r;
}
