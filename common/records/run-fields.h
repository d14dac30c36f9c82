/* The tables of a run's fields. A row gives a field its member in C, its checks, its option and
 * import column, and its bit in a set of fields. common/wire/field.h has the units.
 *
 * The log is read back through these ranges, so they may widen but never narrow. */
#pragma once

/* Each is far beyond any real job, and low enough that products of them stay finite. */
#define MAX_SECONDS 1e9
#define MAX_CPU_SECONDS 1e16
#define MAX_BYTES 1e18
#define MAX_JOULES 1e18
#define MAX_COUNT 1e8
#define MAX_UNIX_TIME 1e11

// clang-format off

/* What is measured, of a run or of a phase: constant, name, unit, least and most. */
#define MEASURES(ROW) \
    ROW(MEASURE_DURATION,    duration_s,        UNIT_SECONDS, 0, MAX_SECONDS) \
    ROW(MEASURE_CPU,         cpu_s,             UNIT_SECONDS, 0, MAX_CPU_SECONDS) \
    ROW(MEASURE_MPI,         mpi_s,             UNIT_SECONDS, 0, MAX_CPU_SECONDS) \
    ROW(MEASURE_SENT,        sent_bytes,        UNIT_BYTES,   0, MAX_BYTES) \
    ROW(MEASURE_RECEIVED,    received_bytes,    UNIT_BYTES,   0, MAX_BYTES) \
    ROW(MEASURE_GPU,         gpu_s,             UNIT_SECONDS, 0, MAX_CPU_SECONDS) \
    ROW(MEASURE_ENERGY,      energy_j,          UNIT_JOULES,  0, MAX_JOULES) \
    ROW(MEASURE_PEAK_MEMORY, peak_memory_bytes, UNIT_BYTES,   0, MAX_BYTES) \
    ROW(MEASURE_THREADS,     threads,           UNIT_COUNT,   1, MAX_COUNT)

/* What is known when a job is submitted, so that runs and questions both have it.
 * NUMBER: name, unit, least and most.
 * TEXT: name, unit, most bytes, and whether erasing the run's user removes it. */
#define SUBMISSION_FIELDS(NUMBER, TEXT) \
    NUMBER(submitted_at, UNIT_UNIX_TIME, 0, MAX_UNIX_TIME) \
    TEXT(account,        UNIT_NAME,      255,  true) \
    TEXT(partition,      UNIT_NAME,      255,  false) \
    TEXT(work_dir,       UNIT_TEXT,      4096, true)

// clang-format on

/* For the kind of row that an expansion has no use for. */
#define SKIP_ROW(...)
