/* Trains the predictor's networks on the logs that it reads from its input. See `./dev train`.
 *
 *     train FILE        write the networks to FILE as C, and show how they do on each log
 *     train - LOG...    show how each of those logs fares with networks that never saw it */
#include <stdlib.h>

#include "common/base/alloc.h"
#include "tests/train/figures.h"
#include "tests/train/fit.h"

#define WEIGHTS_PER_LINE 6

static void fit_networks(union network *networks, const struct examples *examples, size_t count,
                         const char *without) {
    for (enum quantity quantity = 0; quantity < N_QUANTITIES; quantity++)
        fit_network(&networks[quantity], quantity, examples, count, without);
}

static bool write_networks(const char *path, const union network *networks) {
    FILE *file = fopen(path, "we");
    if (!file)
        return false;

    (void)fprintf(
        file,
        "/* Written by `./dev train`. */\n"
        "#include \"common/predictor/network.h\"\n\n"
        "static_assert(N_WEIGHTS == %zu, \"the network has changed; run ./dev train\");\n\n"
        "// clang-format off\n"
        "const union network trained_networks[N_QUANTITIES] = {\n",
        N_WEIGHTS);
    for (enum quantity quantity = 0; quantity < N_QUANTITIES; quantity++) {
        (void)fprintf(file, "    /* %s */\n    {{", quantities[quantity].name);
        for (size_t i = 0; i < N_WEIGHTS; i++)
            (void)fprintf(file, "%s%+.5fF,", i % WEIGHTS_PER_LINE == 0 ? "\n        " : " ",
                          networks[quantity].weights[i]);
        (void)fputs("\n    }},\n", file);
    }
    (void)fputs("};\n// clang-format on\n", file);
    return fclose(file) == 0;
}

static bool train_on_all(const struct logs *logs, const struct examples *examples,
                         const char *path) {
    static union network networks[N_QUANTITIES];

    fit_networks(networks, examples, logs->count, NULL);
    if (!write_networks(path, networks)) {
        perror(path);
        return false;
    }
    for (size_t i = 0; i < logs->count; i++)
        figures_show(&logs->items[i], networks);
    return true;
}

static void leave_out(const struct logs *logs, const struct examples *examples, const char *name) {
    static union network networks[N_QUANTITIES];

    fit_networks(networks, examples, logs->count, name);
    for (size_t i = 0; i < logs->count; i++)
        if (strcmp(logs->items[i].name, name) == 0)
            figures_show(&logs->items[i], networks);
}

int main(int argc, char **argv) {
    CLEANUP(logs_done) struct logs logs = {0};
    struct error error = {"name a file to write, or - and some logs"};
    bool is_good = true;

    if (argc < 2 || logs_read(&logs, stdin, &error) < 0) {
        (void)fprintf(stderr, "train: %s\n", error.message);
        return EXIT_FAILURE;
    }

    CLEANUP(freep) struct examples *examples = xcalloc(logs.count + 1, sizeof *examples);
    for (size_t i = 0; i < logs.count; i++)
        examples_gather(&examples[i], &logs.items[i]);
    if (strcmp(argv[1], "-") != 0)
        is_good = train_on_all(&logs, examples, argv[1]);
    for (int i = 2; i < argc; i++)
        leave_out(&logs, examples, argv[i]);
    for (size_t i = 0; i < logs.count; i++)
        examples_done(&examples[i]);
    return is_good ? EXIT_SUCCESS : EXIT_FAILURE;
}
