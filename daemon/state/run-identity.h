/* Which run a new record is of. This is settled before the record is logged, so that a replay and
 * every replica take it for the same run. */
#pragma once

#include "common/model/model.h"
#include "common/wire/json.h"

/* Changes the record's id where a scheduler has given that to another job, and gives a correction
 * its run's end and user. Returns whether it may have changed anything, which leaves `run`, the
 * decoded record, stale.
 */
bool run_identity_settle(const struct model *model, const struct run *run, json_t *record);
