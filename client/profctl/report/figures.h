/* What a report's forms share: figures of its rows, spelt for sentences. Unknown ones are "-". */
#pragma once

#include "client/support/human/format.h"
#include "common/wire/json.h"

/* Such as "0.25", "12.5" and "1,234,567". */
struct shown spell_amount(double value);

/* Such as "1 job" and "1,234 jobs". */
struct shown spell_count(double count, const char *noun);

/* Such as "37%" and "0.4%". Only none is "0%", and only all is "100%". */
struct shown spell_share(double share);

/* Such as "5 March 2026", in UTC. */
struct shown spell_date(double unix_time);

/* One member over another. UNKNOWN if either is, or if the whole is 0. */
double row_share(const json_t *row, const char *part, const char *whole);

/* Of idling and of lost work together. UNKNOWN if both are. */
double row_energy_j(const json_t *row);

/* The jobs that were killed at a limit. */
double row_kills(const json_t *row);

/* "on 5 March 2026" or "from 5 March 2026 to 1 April 2026", after a space. Without dates, nothing.
 */
void report_append_dates(struct buffer *out, const json_t *report);
