/* The columns of sacct, and what their cells look like. */
#pragma once

#include <stdbool.h>

/* Output with these columns loses nothing, and gives the ids that sync gives. Columns of a strict
 * form stand between the free texts, so that it is clear which of them holds a delimiter. */
#define SACCT_FORMAT                                                                               \
    "Cluster,JobID,User,Account,Partition,WorkDir,State,Submit,Start,End,Elapsed,AdminComment,"    \
    "JobIDRaw,ExitCode,DerivedExitCode,Comment,Timelimit,NNodes,NCPUS,NTasks,NodeList,TotalCPU,"   \
    "ReqMem,AllocTRES,MaxRSS,AveRSS,TRESUsageInTot,ReqCPUFreqMax,AveCPUFreq,ConsumedEnergyRaw,"    \
    "JobName"
#define SACCT_COMMAND "SLURM_TIME_FORMAT=%s sacct -a -D -P -S now-90days -o " SACCT_FORMAT

enum sacct_column {
    SACCT_UNUSED,
    SACCT_ACCOUNT,
    SACCT_ADMIN_COMMENT,
    SACCT_ALLOC_GRES,
    SACCT_ALLOC_TRES,
    SACCT_AVE_FREQUENCY,
    SACCT_AVE_RSS,
    SACCT_CLUSTER,
    SACCT_COMMENT,
    SACCT_CPUS,
    SACCT_DERIVED_EXIT_CODE,
    SACCT_ELAPSED,
    SACCT_ELAPSED_RAW,
    SACCT_END,
    SACCT_ENERGY,
    SACCT_ENERGY_RAW,
    SACCT_EXIT_CODE,
    SACCT_ID,
    SACCT_ID_RAW,
    SACCT_MAX_RSS,
    SACCT_NAME,
    SACCT_NODE_LIST,
    SACCT_NODES,
    SACCT_PARTITION,
    SACCT_REQ_CPUS,
    SACCT_REQ_FREQUENCY,
    SACCT_REQ_MEM,
    SACCT_REQ_TRES,
    SACCT_RESTARTS,
    SACCT_START,
    SACCT_STATE,
    SACCT_SUBMIT,
    SACCT_SUSPENDED,
    SACCT_SYSTEM_CPU,
    SACCT_TASKS,
    SACCT_TIMELIMIT,
    SACCT_TIMELIMIT_RAW,
    SACCT_TOTAL_CPU,
    SACCT_UID,
    SACCT_USAGE_AVE,
    SACCT_USAGE_MAX,
    SACCT_USAGE_TOTAL,
    SACCT_USER,
    SACCT_USER_CPU,
    SACCT_WORK_DIR,
    N_SACCT_COLUMNS,
};

/* A job or a step. A column that the output lacks is "". */
struct sacct_row {
    bool has[N_SACCT_COLUMNS];
    const char *cells[N_SACCT_COLUMNS];
};

/* sacct escapes nothing, so only these tell which cell a surplus delimiter belongs to. */
enum cell_form {
    FORM_WORD,   /* anything but the delimiter */
    FORM_FIGURE, /* the same, with a digit unless it is a word for "unknown" */
    FORM_EMPTY,  /* after the delimiter with which --parsable ends a row */
    FORM_ID,
    FORM_STATE,
    FORM_NAMES,
    FORM_RESOURCES,
    FORM_TEXT, /* anything, even several lines */
};

struct sacct_heading {
    const char *name;
    enum sacct_column column;
    enum cell_form form;
};

/* NULL for a column that is not used and holds one word, or is not sacct's. */
const struct sacct_heading *sacct_heading_find(const char *name);
const char *sacct_column_name(enum sacct_column column);

bool sacct_means_unknown(const char *cell);
bool cell_has_form(const char *cell, enum cell_form form);
