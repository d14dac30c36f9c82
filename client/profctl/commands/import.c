/* profctl import: send the runs and nodes in files. */
#include "client/profctl/commands/commands.h"
#include "client/profctl/import/delivery.h"

static int read_file(struct invocation *invocation, const char *path, void *delivery) {
    int fd = command_open(path, &invocation->error);

    return fd < 0 ? fd : delivery_read(delivery, path, fd, &invocation->error);
}

static int import_files(struct invocation *invocation, const struct import_settings *settings,
                        struct delivery_counts *counts) {
    CLEANUP(delivery_done) struct delivery delivery = {&invocation->channel, settings, counts};

    /* What was read before a file failed still counts. */
    int r = inputs_each(&settings->inputs, invocation, read_file, &delivery);
    int stop =
        r == 0 || r == COMMAND_HAS_COMPLAINED ? delivery_finish(&delivery, &invocation->error) : 0;
    return stop < 0 ? stop : r;
}

static int run(struct invocation *invocation) {
    CLEANUP(import_settings_done) struct import_settings settings = {0};
    struct delivery_counts counts = {0};

    int r = import_settings_parse(&settings, invocation);
    if (r == 0)
        r = command_connect(invocation);
    if (r < 0)
        return r;

    r = import_files(invocation, &settings, &counts);
    delivery_show(&counts, invocation->json);
    return r == 0 && counts.rejected > 0 ? COMMAND_HAS_COMPLAINED : r;
}

const struct command command_import = {
    "import",
    "FILE...",
    "Load runs or nodes from tables and schedulers' logs",
    IMPORT_HELP
    "\n"
    "FILE is CSV, JSON Lines, a Nextflow trace, a Snakemake benchmark, a workload log (SWF), an\n"
    "accounting log of PBS, Grid Engine or LSF, or what sacct or 'scontrol show node' prints. It\n"
    "may be gzipped or a directory, and - is standard input. A table's columns are fields of a "
    "run\n"
    "(task, duration_s, node, size, ...) or of a node (name, cores, mhz, ...).\n"
    "Importing a file again adds only its new rows. A bad row is reported, and costs only "
    "itself.\n",
    .min_operands = 1,
    .max_operands = ANY_NUMBER,
    .options = {import_options},
    .run = run,
    .sends_files = true,
};
