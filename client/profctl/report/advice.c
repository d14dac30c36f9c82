#include "client/profctl/report/advice.h"

#include "common/base/alloc.h"
#include "common/base/buffer.h"

json_t *advice_question(const json_t *task, double confidence) {
    json_t *question = must(json_pack("{sssb}", "task", json_word(task, "task"), "phases", false));

    json_object_update(question, json_member(task, "latest"));
    /* One line in a script has to serve all sizes. */
    json_object_del(question, "size");
    /* A higher bound raises the limit, and a lower one must not lower it. */
    if (confidence > ADVICE_CONFIDENCE)
        json_put_figure(question, "confidence", confidence);
    return question;
}

static json_t *spell_time(double limit_s) {
    double minutes = ceil(limit_s / 60);
    double days = floor(minutes / 1440), hours = floor(fmod(minutes, 1440) / 60);

    if (!known(minutes))
        return json_null();
    return days > 0 ? json_sprintf("%.0f-%02.0f:%02.0f:00", days, hours, fmod(minutes, 60))
                    : json_sprintf("%02.0f:%02.0f:00", hours, fmod(minutes, 60));
}

static json_t *spell_memory(double limit_bytes) {
    double mib = ceil(limit_bytes / MIB);

    if (!known(mib))
        return json_null();
    return fmod(mib, 1024) == 0 ? json_sprintf("%.0fG", mib / 1024) : json_sprintf("%.0fM", mib);
}

static void put_limit(json_t *task, const char *key, double limit) {
    json_put(task, key, known(limit) ? json_real(limit) : json_null());
}

void advice_put(json_t *task, const double limits[static N_QUANTITIES]) {
    put_limit(task, "limit_s", limits[QUANTITY_TIME]);
    put_limit(task, "limit_bytes", limits[QUANTITY_MEMORY]);
    put_limit(task, "advised_s", 60 * ceil(limits[QUANTITY_TIME] / 60));
    put_limit(task, "advised_bytes", MIB * ceil(limits[QUANTITY_MEMORY] / MIB));
    json_put(task, "sbatch_time", spell_time(limits[QUANTITY_TIME]));
    json_put(task, "sbatch_mem", spell_memory(limits[QUANTITY_MEMORY]));
}

char *sbatch_limits(double limit_s, double limit_bytes) {
    json_auto_t *time = spell_time(limit_s);
    json_auto_t *memory = spell_memory(limit_bytes);
    struct buffer options = {0};

    if (json_is_string(time))
        buffer_printf(&options, "--time=%s", json_string_value(time));
    if (json_is_string(memory))
        buffer_printf(&options, "%s--mem=%s", options.length > 0 ? " " : "",
                      json_string_value(memory));
    return buffer_string(&options);
}
