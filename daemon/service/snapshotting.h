/* When snapshots are taken, and how without keeping queries waiting. */
#pragma once

#include "daemon/service/service.h"

/* Whether a start would have so many events to replay that a snapshot is worth its cost. */
bool snapshotting_is_due(const struct service *service);

/* The loop gathers it a little at a time, between requests. Later writes wait for its end. */
void snapshotting_start(struct service *service);

/* Waits for the end of one that is under way. */
void snapshotting_finish(struct service *service);

/* For a service that has been drained. Does nothing if the last one is up to date. */
void snapshotting_run(struct service *service);
