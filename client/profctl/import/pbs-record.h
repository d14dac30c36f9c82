/* One line of the accounting log of PBS Professional, OpenPBS or Torque:
 * "DATE TIME;TYPE;ID;key=value key=value ...". */
#pragma once

#include "client/profctl/import/placement.h"
#include "common/base/error.h"

enum pbs_key {
    PBS_USER,
    PBS_GROUP,
    PBS_ACCOUNT,
    PBS_PROJECT,
    PBS_JOB_NAME,
    PBS_QUEUE,
    PBS_CTIME,
    PBS_QTIME,
    PBS_START,
    PBS_END,
    PBS_EXEC_HOST,
    PBS_EXEC_VNODE,
    PBS_EXIT_STATUS,
    PBS_RUN_COUNT,
    PBS_START_COUNT,
    PBS_NCPUS,
    PBS_NGPUS,
    PBS_GPUS,
    PBS_GPU,
    PBS_NODECT,
    PBS_NODES,
    PBS_PLACE,
    PBS_WALLTIME,
    PBS_MEM,
    PBS_PMEM,
    PBS_VMEM,
    PBS_PVMEM,
    PBS_USED_WALLTIME,
    PBS_USED_CPUT,
    PBS_USED_MEM,
    PBS_USED_VMEM,
    PBS_USED_ENERGY,
    PBS_USED_GPU_PERCENT,
    N_PBS_KEYS,
};

/* All zeros has read nothing. */
struct pbs_record {
    char type;
    const char *id;
    char *values[N_PBS_KEYS]; /* NULL for a key that it lacks */
    struct buffer text;

    /* The first value that could not be read. Each such figure is UNKNOWN. */
    enum pbs_key bad_key;
    bool has_bad_value;
};

void pbs_record_done(struct pbs_record *record);

/* Reads the type and the id, and the values too of a record that ends an attempt. */
int pbs_record_parse(struct pbs_record *record, const char *line, struct error *error);

/* These give UNKNOWN for a key that the record lacks. */
double pbs_number(struct pbs_record *record, enum pbs_key key);
double pbs_seconds(struct pbs_record *record, enum pbs_key key);
double pbs_bytes(struct pbs_record *record, enum pbs_key key);

/* Adds the hosts of exec_host with their cores, and with what exec_vnode gives them. */
void pbs_place(struct pbs_record *record, struct placement *placement);

/* Adds up "ppn" or "gpus" over Torque's request of nodes. UNKNOWN if that has none. */
double pbs_sum_over_nodes(const struct pbs_record *record, const char *property);

/* Whether the record gets as far as the walltime used, and no figure of use breaks off. */
bool pbs_use_is_whole(const struct pbs_record *record);

/* Fails if a value that was asked for could not be read. */
int pbs_record_check(const struct pbs_record *record, struct error *error);
