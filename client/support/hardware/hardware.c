#include "client/support/hardware/hardware.h"

#include <errno.h>
#include <hwloc.h>

#include "client/support/hardware/links.h"
#include "client/support/sysfs.h"
#include "common/base/alloc.h"

static double positive_or_unknown(double figure) {
    return figure > 0 ? figure : UNKNOWN;
}

static const char *cpu_model(hwloc_topology_t topology) {
    /* hwloc puts it on the machine if it knows of no packages. */
    hwloc_obj_t holder = hwloc_get_obj_by_type(topology, HWLOC_OBJ_PU, 0);

    for (const char *model; holder; holder = holder->parent)
        if ((model = hwloc_obj_get_info_by_name(holder, "CPUModel")))
            return model;
    return "";
}

/* Such as "Intel(R) Xeon(R) Gold 6148 CPU @ 2.40GHz". */
static double mhz_in_model(const char *model) {
    const char *at = strchr(model, '@');
    char *unit = NULL;
    double ghz = at ? strtod(at + 1, &unit) : 0;

    return ghz > 0 && isfinite(ghz) && strncmp(unit, "GHz", 3) == 0 ? round(ghz * 1000) : UNKNOWN;
}

/* Not cpuinfo_max_freq, which is the boost clock with some drivers, nor the clock of the moment. */
static double nominal_mhz(const char *root, const char *model) {
    CLEANUP(globfree) glob_t cpus = sysfs_find(root, "/sys/devices/system/cpu/cpu[0-9]*");
    double base_khz = UNKNOWN, firmware_mhz = UNKNOWN;

    for (size_t i = 0; i < cpus.gl_pathc; i++) {
        base_khz = fmax(base_khz, sysfs_figure(cpus.gl_pathv[i], "cpufreq/base_frequency"));
        firmware_mhz = fmax(firmware_mhz, sysfs_figure(cpus.gl_pathv[i], "acpi_cppc/nominal_freq"));
    }
    return known_or(positive_or_unknown(base_khz / 1000),
                    known_or(positive_or_unknown(firmware_mhz), mhz_in_model(model)));
}

static void topology_freep(hwloc_topology_t *topology) {
    if (*topology)
        hwloc_topology_destroy(*topology);
}

int hardware_detect(const char *root, struct hardware *ret, struct error *error) {
    CLEANUP(topology_freep) hwloc_topology_t topology = NULL;

    /* Without the flag, hwloc shows only what the job's cgroup allows. */
    if (hwloc_topology_init(&topology) < 0 ||
        hwloc_topology_set_flags(topology, HWLOC_TOPOLOGY_FLAG_INCLUDE_DISALLOWED) < 0 ||
        hwloc_topology_load(topology) < 0)
        return error_set(error, -EIO, "hwloc cannot describe this machine: %s", strerror(errno));

    *ret = (struct hardware){
        .cpu_model = xstrdup(cpu_model(topology)),
        .chips = positive_or_unknown(hwloc_get_nbobjs_by_type(topology, HWLOC_OBJ_PACKAGE)),
        .cores = positive_or_unknown(hwloc_get_nbobjs_by_type(topology, HWLOC_OBJ_CORE)),
        .memory_bytes = positive_or_unknown((double)hwloc_get_root_obj(topology)->total_memory),
        .mhz = nominal_mhz(root, cpu_model(topology)),
        .net_bytes_per_s = links_fastest_bytes_per_s(root),
    };
    return 0;
}

void hardware_done(struct hardware *hardware) {
    free(hardware->cpu_model);
}
