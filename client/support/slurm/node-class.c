#include "client/support/slurm/node-class.h"

#include <ctype.h>
#include <fnmatch.h>
#include <stdlib.h>

#include "client/support/hardware/class-name.h"
#include "client/support/slurm/resources.h"
#include "common/base/alloc.h"
#include "common/base/hash.h"

#define PREFIX "slurm"
#define MAX_FEATURES 256
/* More would not fit a table, so a hash stands for the rest. */
#define MAX_FEATURE_BYTES 48

static bool is_location(const char *feature) {
    return fnmatch("@(rack|row|chassis|enclosure|switch|sw|leaf|island|pod|cell)[!a-z]*", feature,
                   FNM_EXTMATCH | FNM_CASEFOLD) == 0;
}

static int compare_names(const void *a, const void *b) {
    return strcmp(*(const char *const *)a, *(const char *const *)b);
}

/* Slurm does not know the CPU's model, but sites name it among the features. */
static void append_features(struct buffer *label, const struct slurm_node *node) {
    CLEANUP(freep) char *list = xstrdup(node->features);
    const char *features[MAX_FEATURES];
    size_t count = 0;

    for (char *rest = list, *feature; count < MAX_FEATURES && (feature = strsep(&rest, ","));)
        if (*feature && !is_location(feature) && strcmp(feature, node->name) != 0)
            features[count++] = feature;
    qsort(features, count, sizeof *features, compare_names);

    for (size_t i = 0; i < count; i++) {
        buffer_append_char(label, i == 0 ? '-' : '+');
        for (const char *c = features[i]; *c; c++)
            buffer_append_char(label, (char)(isalnum((unsigned char)*c) ? *c : '.'));
    }
    if (label->length > MAX_FEATURE_BYTES) {
        struct hash hash = HASH_INIT;

        hash_add_string(&hash, buffer_string(label));
        label->length = MAX_FEATURE_BYTES;
        buffer_printf(label, "+%08x", (unsigned)hash_fold(hash));
    }
}

char *slurm_class_of(const struct slurm_node *node) {
    CLEANUP(buffer_done) struct buffer label = {0};
    struct buffer name = {0};

    buffer_append_string(&label, PREFIX);
    append_features(&label, node);

    CLEANUP(freep)
    char *without_gpus = class_name_of(&(struct hardware){
        .cpu_model = buffer_string(&label),
        .chips = node->sockets,
        .cores = node->cpus,
        .memory_bytes = node->memory_bytes,
    });
    buffer_append_string(&name, without_gpus);
    gres_gpus(node->gres, &name);
    return buffer_string(&name);
}

const char *slurm_class_hardware(const char *class) {
    if (strncmp(class, PREFIX "-", strlen(PREFIX "-")) != 0)
        return NULL;
    for (const char *at = class; (at = strchr(at, '-')); at++)
        if (fnmatch("-+([0-9])x+([0-9.])c-+([0-9.])g?(-*)", at, FNM_EXTMATCH) == 0)
            return at;
    return NULL;
}
