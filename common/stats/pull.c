#include "common/stats/pull.h"

#include <string.h>

#include "common/base/macros.h"

/* `count` if it has none. */
static size_t place_of(const struct pulls *pulls, uint64_t key) {
    size_t place = 0;

    while (place < pulls->count && pulls->items[place].key != key)
        place++;
    return place;
}

double pulls_allow(const struct pulls *pulls, struct puller puller, double figure, double step,
                   double reach) {
    if (puller.is_alone || step == 0)
        return 1;

    double direction = copysign(1, step), own = reach, seconded = 0;
    for (const struct pull *pull = pulls->items; pull < pulls->items + pulls->count; pull++)
        if (pull->key == puller.key)
            own -= direction * pull->moved;
        else
            seconded = fmax(seconded, direction * (pull->sought - figure));
    return fmin(1, fmax(own, seconded) / fabs(step));
}

void pulls_record(struct pulls *pulls, struct puller puller, double figure, double step,
                  double share_taken) {
    size_t place = place_of(pulls, puller.key);
    double moved = place < pulls->count ? pulls->items[place].moved : 0;

    if (place == PULL_SOURCES)
        place--;
    else if (place == pulls->count)
        pulls->count++;
    memmove(pulls->items + 1, pulls->items, place * sizeof *pulls->items);
    pulls->items[0] = (struct pull){puller.key, moved + share_taken * step, figure + step};
}

double pulls_rein_in(struct pulls *pulls, uint64_t key, double reach) {
    size_t place = place_of(pulls, key);

    if (place == pulls->count)
        return 0;

    double moved = pulls->items[place].moved;
    pulls->items[place].moved = clamp(moved, -reach, reach);
    return pulls->items[place].moved - moved;
}

void serialize_pulls(struct serializer *serializer, struct pulls *pulls) {
    pulls->count = serialize_count(serializer, pulls->count, PULL_SOURCES);
    for (struct pull *pull = pulls->items; pull < pulls->items + pulls->count; pull++) {
        SERIALIZE_NUMBER(serializer, pull->key);
        SERIALIZE_FIGURES(serializer, &pull->moved, &pull->sought);
    }
}
