#include "client/profctl/import/sacct-columns.h"

#include <ctype.h>
#include <strings.h>

#include "client/profctl/import/columns.h"

#define DIGITS "0123456789"
#define CAPITALS "ABCDEFGHIJKLMNOPQRSTUVWXYZ"
#define ALPHANUMERICS DIGITS CAPITALS "abcdefghijklmnopqrstuvwxyz"

static const struct sacct_heading headings[] = {
    {"Account", SACCT_ACCOUNT, FORM_WORD},
    {"AdminComment", SACCT_ADMIN_COMMENT, FORM_TEXT},
    {"AllocGRES", SACCT_ALLOC_GRES, FORM_NAMES},
    {"AllocTRES", SACCT_ALLOC_TRES, FORM_RESOURCES},
    {"AveCPUFreq", SACCT_AVE_FREQUENCY, FORM_FIGURE},
    {"AveRSS", SACCT_AVE_RSS, FORM_FIGURE},
    {"Cluster", SACCT_CLUSTER, FORM_WORD},
    {"Comment", SACCT_COMMENT, FORM_TEXT},
    {"NCPUS", SACCT_CPUS, FORM_FIGURE},
    {"AllocCPUS", SACCT_CPUS, FORM_FIGURE},
    {"DerivedExitCode", SACCT_DERIVED_EXIT_CODE, FORM_FIGURE},
    {"Elapsed", SACCT_ELAPSED, FORM_FIGURE},
    {"ElapsedRaw", SACCT_ELAPSED_RAW, FORM_FIGURE},
    {"End", SACCT_END, FORM_FIGURE},
    {"ConsumedEnergy", SACCT_ENERGY, FORM_FIGURE},
    {"ConsumedEnergyRaw", SACCT_ENERGY_RAW, FORM_FIGURE},
    {"ExitCode", SACCT_EXIT_CODE, FORM_FIGURE},
    {"JobID", SACCT_ID, FORM_ID},
    {"JobIDRaw", SACCT_ID_RAW, FORM_ID},
    {"MaxRSS", SACCT_MAX_RSS, FORM_FIGURE},
    {"JobName", SACCT_NAME, FORM_TEXT},
    {"NodeList", SACCT_NODE_LIST, FORM_NAMES},
    {"NNodes", SACCT_NODES, FORM_FIGURE},
    {"AllocNodes", SACCT_NODES, FORM_FIGURE},
    {"Partition", SACCT_PARTITION, FORM_NAMES},
    {"ReqCPUS", SACCT_REQ_CPUS, FORM_FIGURE},
    {"ReqCPUFreqMax", SACCT_REQ_FREQUENCY, FORM_NAMES},
    {"ReqCPUFreq", SACCT_REQ_FREQUENCY, FORM_NAMES},
    {"ReqMem", SACCT_REQ_MEM, FORM_FIGURE},
    {"ReqTRES", SACCT_REQ_TRES, FORM_RESOURCES},
    {"Restarts", SACCT_RESTARTS, FORM_FIGURE},
    {"Start", SACCT_START, FORM_FIGURE},
    {"State", SACCT_STATE, FORM_STATE},
    {"Submit", SACCT_SUBMIT, FORM_FIGURE},
    {"Suspended", SACCT_SUSPENDED, FORM_FIGURE},
    {"SystemCPU", SACCT_SYSTEM_CPU, FORM_FIGURE},
    {"NTasks", SACCT_TASKS, FORM_FIGURE},
    {"Timelimit", SACCT_TIMELIMIT, FORM_FIGURE},
    {"TimelimitRaw", SACCT_TIMELIMIT_RAW, FORM_FIGURE},
    {"TotalCPU", SACCT_TOTAL_CPU, FORM_FIGURE},
    {"UID", SACCT_UID, FORM_FIGURE},
    {"TRESUsageInAve", SACCT_USAGE_AVE, FORM_RESOURCES},
    {"TRESUsageInMax", SACCT_USAGE_MAX, FORM_RESOURCES},
    {"TRESUsageInTot", SACCT_USAGE_TOTAL, FORM_RESOURCES},
    {"User", SACCT_USER, FORM_WORD},
    {"UserCPU", SACCT_USER_CPU, FORM_FIGURE},
    {"WorkDir", SACCT_WORK_DIR, FORM_TEXT},

    {"Constraints", SACCT_UNUSED, FORM_TEXT},
    {"Container", SACCT_UNUSED, FORM_TEXT},
    {"Extra", SACCT_UNUSED, FORM_TEXT},
    {"Flags", SACCT_UNUSED, FORM_NAMES},
    {"Licenses", SACCT_UNUSED, FORM_TEXT},
    {"ReqGRES", SACCT_UNUSED, FORM_NAMES},
    {"StdErr", SACCT_UNUSED, FORM_TEXT},
    {"StdIn", SACCT_UNUSED, FORM_TEXT},
    {"StdOut", SACCT_UNUSED, FORM_TEXT},
    {"SubmitLine", SACCT_UNUSED, FORM_TEXT},
    {"SystemComment", SACCT_UNUSED, FORM_TEXT},
};

const struct sacct_heading *sacct_heading_find(const char *name) {
    static const struct sacct_heading other_usage = {"TRESUsage", SACCT_UNUSED, FORM_RESOURCES};

    for (size_t i = 0; i < ELEMENTS(headings); i++)
        if (column_is_named(name, headings[i].name))
            return &headings[i];
    return strncasecmp(name, other_usage.name, strlen(other_usage.name)) == 0 ? &other_usage : NULL;
}

const char *sacct_column_name(enum sacct_column column) {
    const struct sacct_heading *heading = headings;

    while (heading->column != column)
        heading++;
    return heading->name;
}

bool sacct_means_unknown(const char *cell) {
    static const char *const words[] = {
        "", "Unknown", "None", "None assigned", "INVALID", "UNLIMITED", "Partition_Limit", "N/A",
    };

    for (size_t i = 0; !isdigit((unsigned char)*cell) && i < ELEMENTS(words); i++)
        if (strcasecmp(cell, words[i]) == 0)
            return true;
    return false;
}

static bool has_only(const char *cell, const char *characters) {
    return !cell[strspn(cell, characters)];
}

/* 17, 8_7, 19+0 or 18_[1-9,12%5], and a step's name after a dot. */
static bool is_job_id(const char *cell) {
    const char *rest = cell + strspn(cell, DIGITS);

    if (rest == cell)
        return false;
    if (strncmp(rest, "_[", 2) == 0)
        return has_only(rest + 2, DIGITS "-,:%.]xABCDEF");
    if ((*rest == '_' || *rest == '+') && isdigit((unsigned char)rest[1]))
        rest += 1 + strspn(rest + 1, DIGITS);
    return !*rest || (*rest == '.' && rest[1] && has_only(rest + 1, ALPHANUMERICS "+_"));
}

static bool is_state(const char *cell) {
    const char *rest = cell + strspn(cell, CAPITALS "_+");

    return rest > cell && (!*rest || (strncmp(rest, " by ", 4) == 0 && has_only(rest + 4, DIGITS)));
}

static bool is_resources(const char *cell) {
    for (const char *item = cell; item; item = strchr(item + 1, ','))
        if (*cell && !memchr(item + 1, '=', strcspn(item + 1, ",")))
            return false;
    return has_only(cell, ALPHANUMERICS "=,/:._-");
}

bool cell_has_form(const char *cell, enum cell_form form) {
    if (form != FORM_TEXT && strchr(cell, '\n'))
        return false;

    switch (form) {
    case FORM_EMPTY:
        return !*cell;
    case FORM_FIGURE:
        return (strpbrk(cell, DIGITS) && !strchr(cell, '=')) || sacct_means_unknown(cell);
    case FORM_ID:
        return is_job_id(cell);
    case FORM_STATE:
        return is_state(cell);
    case FORM_NAMES:
        return has_only(cell, ALPHANUMERICS "[],:._-") || sacct_means_unknown(cell);
    case FORM_RESOURCES:
        return !*cell || is_resources(cell);
    default:
        return true;
    }
}
