/* The limits that clients and the daemon agree on. profd-protocol(7) lists them.
 *
 * The log is read back through the same checks as requests, so a limit may rise but never fall. */
#pragma once

#define LIMIT_LINE_BYTES ((size_t)1 << 20)
#define LIMIT_LINE_VALUES 100000
/* For a line that carries a stored event. The longest removes a whole hostlist of the longest
 * names, each byte of them escaped as six. An export and the relay add a few members to any. */
#define LIMIT_EVENT_BYTES ((size_t)50 << 20)
#define LIMIT_EVENT_VALUES (LIMIT_LINE_VALUES + 100)
#define LIMIT_BATCH 10000
/* For the unfinished requests and unsent replies of all connections. */
#define LIMIT_HELD_BYTES ((size_t)64 << 20)
/* For the traces of one ordinary user that are arriving or waiting for ranks. */
#define LIMIT_USER_TRACE_BYTES ((size_t)64 << 20)
#define LIMIT_NAME_BYTES 255
#define LIMIT_PHASES 256
/* MPI programs of one wrapped command whose traces are added up. */
#define LIMIT_PROGRAMS 64
#define LIMIT_PARTITIONS 64
#define LIMIT_HOSTLIST 32768
#define LIMIT_CLASSES_ASKED 4096
#define LIMIT_PAGE 1000
