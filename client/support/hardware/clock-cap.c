#include "client/support/hardware/clock-cap.h"

#include <sched.h>
#include <stdlib.h>

#include "client/support/sysfs.h"
#include "common/base/macros.h"

/* The most that Linux can be built for. */
#define MAX_CPUS 8192
/* Under the 1 MHz by which acpi-cpufreq lists turbo above the nominal clock. */
#define ROUNDING_KHZ 500

/* With acpi-cpufreq, cpuinfo_max_freq may be the boost clock, which is above every setting. */
static double highest_setting_khz(const char *policy) {
    CLEANUP(buffer_done) struct buffer list = {0};
    double highest = UNKNOWN;

    if (sysfs_read(policy, "scaling_available_frequencies", &list, &(struct error){0}) == 0)
        for (char *rest = buffer_string(&list), *word; (word = strsep(&rest, " "));)
            highest = fmax(highest, strtod(word, NULL));
    return highest > 0 ? highest : sysfs_figure(policy, "cpuinfo_max_freq");
}

/* Under any governor but userspace, scaling_setspeed holds a word. */
static double cap_khz(const char *policy) {
    double limit =
        fmin(sysfs_figure(policy, "scaling_max_freq"), sysfs_figure(policy, "scaling_setspeed"));

    return limit > 0 && limit < highest_setting_khz(policy) - ROUNDING_KHZ ? limit : UNKNOWN;
}

double clock_cap_mhz(const char *root, enum cpu_choice choice) {
    CLEANUP(globfree) glob_t found = sysfs_find(root, "/sys/devices/system/cpu/cpu[0-9]*/cpufreq");
    cpu_set_t own[MAX_CPUS / CPU_SETSIZE];
    bool takes_all = choice == CPUS_OF_NODE || sched_getaffinity(0, sizeof own, own) < 0;
    double sum_khz = 0, n_capped = 0, n_free = 0;

    for (size_t i = 0; i < found.gl_pathc; i++) {
        const char *policy = found.gl_pathv[i];
        size_t cpu =
            strtoul(policy + strlen(root) + strlen("/sys/devices/system/cpu/cpu"), NULL, 10);

        /* An offline CPU's files cannot be read. */
        if ((!takes_all && !CPU_ISSET_S(cpu, sizeof own, own)) ||
            !known(sysfs_figure(policy, "scaling_max_freq")))
            continue;

        double khz = cap_khz(policy);
        sum_khz += known_or(khz, 0);
        n_capped += known(khz);
        n_free += !known(khz);
    }
    return n_capped > 0 && n_capped >= n_free ? round(sum_khz / n_capped / 1000) : UNKNOWN;
}
