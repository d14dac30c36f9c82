#include "common/records/lineage.h"

#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "common/base/alloc.h"

void lineage_done(struct lineage *lineage) {
    for (size_t i = 0; i < lineage->count; i++)
        free(lineage->origins[i].name);
    free(lineage->origins);
    *lineage = (struct lineage){0};
}

void lineage_add(struct lineage *lineage, const char *origin) {
    struct origin_name name;

    origin_name_parse(origin, &name);
    while (lineage->count > 0 && lineage_last(lineage)->seqs.from >= name.first_seq)
        free(lineage->origins[--lineage->count].name);
    if (lineage->count > 0)
        lineage->origins[lineage->count - 1].seqs.to = name.first_seq - 1;

    lineage->origins =
        xgrow(lineage->origins, &lineage->capacity, lineage->count + 1, sizeof *lineage->origins);
    lineage->origins[lineage->count++] =
        (struct own_origin){xstrdup(origin), {name.first_seq, MAX_SEQ}};
}

const struct own_origin *lineage_at(const struct lineage *lineage, int64_t seq) {
    size_t low = 0, high = lineage->count - 1;

    while (low < high) {
        size_t middle = low + (high - low) / 2;

        if (lineage->origins[middle].seqs.to < seq)
            low = middle + 1;
        else
            high = middle;
    }
    return &lineage->origins[low];
}

struct range lineage_part(const struct lineage *lineage, const char *origin, struct range seqs) {
    struct origin_name name;

    origin_name_parse(origin, &name);

    const struct own_origin *own = lineage_at(lineage, name.first_seq);
    if (strcmp(own->name, origin) != 0)
        return (struct range){1, 0};
    return (struct range){MAX(seqs.from, own->seqs.from), MIN(seqs.to, own->seqs.to)};
}

bool lineage_has(const struct lineage *lineage, const char *origin, struct range seqs) {
    const struct own_origin *own = lineage_at(lineage, seqs.from);

    return seqs.to <= own->seqs.to && strcmp(own->name, origin) == 0;
}
