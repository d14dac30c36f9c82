#include "client/profctl/traces/summary.h"

#include "common/base/alloc.h"
#include "common/base/text.h"
#include "common/trace/slog1.h"

int summarise_trace(FILE *file, int32_t rank, json_t **ret, struct error *error) {
    uint8_t head[SLOG1_TELLING_BYTES];

    if (fread(head, sizeof head, 1, file) == 1 && slog1_recognise(head))
        return summarise_slog1(file, ret, error);
    return summarise_clog(file, rank, ret, error);
}

json_t *lengths_to_json(struct lengths lengths) {
    bool any = lengths.count > 0;

    return must(json_pack("{sfsfso?so?}", "count", lengths.count, "total", lengths.total_s, "min",
                          any ? json_real(lengths.least_s) : NULL, "max",
                          any ? json_real(lengths.most_s) : NULL));
}

json_t *span_to_json(double first_s, double last_s) {
    return must(json_pack("{sfsfsf}", "first", first_s, "last", last_s, "span", last_s - first_s));
}

json_t *name_to_json(const char *bytes) {
    CLEANUP(buffer_done) struct buffer text = {0};

    text_escape(&text, bytes);
    return must(json_string(buffer_string(&text)));
}

json_t *member_object(json_t *object, const char *key) {
    if (!json_member(object, key))
        json_put(object, key, json_object());
    return json_member(object, key);
}

void member_add(json_t *object, const char *key, double amount) {
    json_put_figure(object, key, known_or(json_figure(object, key), 0) + amount);
}

struct rank_key rank_key(uint32_t rank) {
    struct rank_key key;

    snprintf(key.text, sizeof key.text, "%" PRIu32, rank);
    return key;
}
