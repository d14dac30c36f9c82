#include "client/profctl/report/periods.h"

#include <stdlib.h>
#include <time.h>

#include "common/base/alloc.h"

#define MOST_PERIODS 45
#define DAY_S 86400
/* Unix time begins on a Thursday. */
#define A_MONDAY_AT (-3 * DAY_S)

static const struct period_unit {
    const char *name;
    long seconds, months; /* one of them is 0 */
} units[] = {
    {"hour", 3600},  {"day", DAY_S},    {"week", 7L * DAY_S},
    {"month", 0, 1}, {"quarter", 0, 3}, {"year", 0, 12},
};

static long number_of(const struct period_unit *unit, double at) {
    time_t time = (time_t)at;
    struct tm date;

    if (unit->seconds > 0)
        return (long)((time - A_MONDAY_AT) / unit->seconds);
    gmtime_r(&time, &date);
    return (12L * date.tm_year + date.tm_mon) / unit->months;
}

static double start_of(const struct period_unit *unit, long number) {
    if (unit->seconds > 0)
        return (double)number * (double)unit->seconds + A_MONDAY_AT;
    return (double)timegm(&(struct tm){.tm_mday = 1, .tm_mon = (int)(number * unit->months)});
}

static size_t count_periods(const struct period_unit *unit, const struct tallies *tallies) {
    if (tallies->n_hours == 0)
        return 0;
    return (size_t)(number_of(unit, tallies->last_ended_at) -
                    number_of(unit, tallies->first_ended_at)) +
           1;
}

void periods_encode(struct writer *writer, const struct tallies *tallies) {
    const struct period_unit *unit = units;

    while (unit + 1 < units + ELEMENTS(units) && count_periods(unit, tallies) > MOST_PERIODS)
        unit++;

    size_t count = count_periods(unit, tallies);
    long first = count > 0 ? number_of(unit, tallies->first_ended_at) : 0;
    CLEANUP(freep) struct waste *sums = xcalloc(count + 1, sizeof *sums);
    for (size_t i = 0; i < tallies->n_hours; i++)
        waste_merge(&sums[number_of(unit, tallies->hours[i].began_at) - first],
                    &tallies->hours[i].waste, false);

    writer_string(writer, "period", unit->name);
    writer_begin_array(writer, "periods");
    for (size_t i = 0; i < count; i++) {
        writer_begin_object(writer, NULL);
        writer_number(writer, "began_at", start_of(unit, first + (long)i));
        waste_encode(writer, &sums[i]);
        writer_end_object(writer);
    }
    writer_end_array(writer);
}
