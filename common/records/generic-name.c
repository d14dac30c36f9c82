#include "common/records/generic-name.h"

#include <ctype.h>
#include <string.h>

#include "common/base/macros.h"

/* A template or a mapping may put the job's name anywhere between these. */
#define SEPARATORS "/:@"

static const char *const names[] = {
    /* What a scheduler or a log calls a job that has no name. */
    "wrap", "sbatch", "srun", "salloc", "allocation", "STDIN", "QLOGIN", "QRLOGIN", "QRSH",
    "(null)", "-", "-1",
    /* Programs that run whatever they are given. */
    "bash", "sh", "dash", "zsh", "csh", "tcsh", "ksh", "fish", "env", "tmux", "screen", "ipython",
    "R", "Rscript", "julia", "matlab", "perl", "java", "mpirun", "mpiexec", "mpirun.lsf", "blaunch",
    "jsrun", "aprun", "singularity", "apptainer",
    /* Open OnDemand's sys/dashboard/... */
    "dashboard"};

/* How the names of interactive sessions begin, in any letter case. */
static const char *const sessions[] = {"interactive", "sinteractive", "ondemand", "ood-",
                                       "ood_",        "jupyter",      "spawner-", "rstudio",
                                       "vscode",      "code-server"};

static const char *const script_stems[] = {"run",   "job",    "submit", "script",
                                           "batch", "sbatch", "slurm",  "jobscript"};
static const char *const script_endings[] = {".sh",  ".bash", ".slurm", ".sbatch", ".pbs", ".job",
                                             ".sub", ".qsub", ".sge",   ".lsf",    ".bsub"};

static bool is_among(const char *word, size_t length, const char *const *list, size_t count) {
    for (size_t i = 0; i < count; i++)
        if (*list[i] == *word && strncmp(list[i], word, length) == 0 && !list[i][length])
            return true;
    return false;
}

static bool is_session(const char *word) {
    int initial = tolower((unsigned char)*word);

    for (size_t i = 0; i < ELEMENTS(sessions); i++)
        if (*sessions[i] == initial && strncasecmp(word, sessions[i], strlen(sessions[i])) == 0)
            return true;
    return false;
}

static bool is_python(const char *word, size_t length) {
    size_t stem = strlen("python");

    return strncmp(word, "python", stem) == 0 &&
           stem + strspn(word + stem, "0123456789.") == length;
}

static bool is_generic(const char *word, size_t length) {
    const char *dot = memchr(word, '.', length);
    size_t stem = dot ? (size_t)(dot - word) : length;

    return is_among(word, length, names, ELEMENTS(names)) || is_session(word) ||
           is_python(word, length) ||
           (dot && is_among(word, stem, script_stems, ELEMENTS(script_stems)) &&
            is_among(dot, length - stem, script_endings, ELEMENTS(script_endings)));
}

bool task_name_is_generic(const char *task) {
    const char *after_owner = strchr(task, '/');

    for (const char *word = after_owner ? after_owner : task; *word;) {
        word += strspn(word, SEPARATORS);

        size_t length = strcspn(word, SEPARATORS);
        if (length > 0 && is_generic(word, length))
            return true;
        word += length;
    }
    return false;
}
