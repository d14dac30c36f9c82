/* The high-water mark: a copy of the log's head, in a file beside the database.
 *
 * SQLite takes a damaged write-ahead log for one that a crash has cut short, and an older database
 * is as sound as a newer one. Only a record outside them shows that acknowledged events are gone.
 *
 * The mark is written after a commit has been synced, so it is never ahead of the log, and needs no
 * sync of its own. A power cut may leave it behind or unreadable, and then it proves less or
 * nothing. */
#pragma once

#include "common/store/event-table.h"

/* After the database's name, as SQLite names its own side files. */
#define MARK_SUFFIX "-mark"

/* All zeros if there is none that can be read. */
struct log_head mark_read(const char *database_path);

/* A failure only leaves the mark behind. */
void mark_write(int fd, const struct log_head *head);

/* Fails unless the table, whose head is loaded, has all that the mark has seen. */
int mark_check(const struct log_head *mark, const struct event_table *table, struct error *error);

/* For a database that is missing or has no tables. Fails if the files beside it show that it once
 * had events. `has_pages` says that the write-ahead log may be that of its creation. */
int mark_check_absence(const char *database_path, bool has_pages, struct error *error);
