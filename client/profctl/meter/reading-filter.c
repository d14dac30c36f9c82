#include "client/profctl/meter/reading-filter.h"

/* The pause doubles from one to the other. Early repeats let the daemon tell a lasting change from
 * a wild reading. */
#define SHORTEST_PAUSE_S 600
#define LONGEST_PAUSE_S 43200
/* At equal load, programs differ by about 10% in power. */
#define CHANGED_SHARE 0.15

static size_t nearest_knot(double load) {
    return (size_t)lround(clamp(load, 0, 1) * (POWER_KNOTS - 1));
}

static bool has_changed(const struct sent_reading *last, double power_w) {
    return fabs(power_w - last->power_w) > CHANGED_SHARE * last->power_w;
}

bool reading_filter_wants(const struct reading_filter *filter, double now_s, double load,
                          double power_w) {
    const struct sent_reading *last = &filter->last[nearest_knot(load)];

    return last->pause_s == 0 ||
           now_s - last->at_s >= (has_changed(last, power_w) ? SHORTEST_PAUSE_S : last->pause_s);
}

void reading_filter_note_sent(struct reading_filter *filter, double now_s, double load,
                              double power_w) {
    struct sent_reading *last = &filter->last[nearest_knot(load)];
    double pause_s =
        has_changed(last, power_w) ? SHORTEST_PAUSE_S : fmin(2 * last->pause_s, LONGEST_PAUSE_S);

    *last = (struct sent_reading){now_s, power_w, pause_s};
}
