#include "client/support/hardware/class-name.h"

#include <ctype.h>
#include <fnmatch.h>

#include "common/base/alloc.h"
#include "common/base/buffer.h"

#define MAX_MODEL_BYTES 100
#define GIB 1073741824.0

static bool says_nothing(const char *word) {
    static const char *const fillers[] = {
        "", "r", "tm", "intel", "amd", "cpu", "processor", "*[0-9]-core",
    };

    for (size_t i = 0; i < ELEMENTS(fillers); i++)
        if (fnmatch(fillers[i], word, 0) == 0)
            return true;
    return false;
}

/* The clock in a model's name stays: in clouds it may be all that tells two models apart. */
static void append_model(struct buffer *name, const char *model) {
    CLEANUP(freep) char *words = must(strndup(model, MAX_MODEL_BYTES));

    for (char *c = words; *c; c++)
        *c = (char)(isascii(*c) && (isalnum(*c) || strchr("-.+", *c)) ? tolower(*c) : ' ');
    for (char *rest = words, *word; (word = strsep(&rest, " "));)
        if (!says_nothing(word))
            buffer_printf(name, "%s-", word);
    if (name->length == 0)
        buffer_append_string(name, "cpu-");
}

/* Firmware and the kernel keep a few percent, and not the same on every boot. So this rounds up to
 * 4, 5, 6 or 7 times a power of two: sizes that are fitted, and at least 12% apart. */
static double fitted_gib(double usable_bytes) {
    double step = exp2(floor(log2(usable_bytes)) - 2);

    return ceil(usable_bytes / step) * step / GIB;
}

char *class_name_of(const struct hardware *hardware) {
    double chips = known_or(hardware->chips, 1);
    struct buffer name = {0};

    append_model(&name, hardware->cpu_model);
    buffer_printf(&name, "%gx%gc-%gg", chips, known_or(hardware->cores / chips, 0),
                  known_or(fitted_gib(hardware->memory_bytes), 0));
    return buffer_string(&name);
}

bool class_name_is_generated(const char *name) {
    return fnmatch("*-+([0-9])x+([0-9.])c-+([0-9.])g", name, FNM_EXTMATCH) == 0;
}
