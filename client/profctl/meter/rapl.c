/* The power of the packages and their memory, from powercap's RAPL counters. */
#include <stdlib.h>

#include "client/profctl/meter/counter.h"
#include "client/profctl/meter/sensor.h"
#include "client/support/sysfs.h"
#include "common/base/alloc.h"

struct zone {
    char *directory;
    double range_uj, energy_uj;
};

struct rapl {
    struct sensor sensor;
    struct zone *zones;
    size_t n_zones, capacity;
    double read_at_s;
};

static int read_counter(struct zone *zone, struct error *error) {
    int r = sysfs_read_figure(zone->directory, "energy_uj", &zone->energy_uj, error);
    return r == -EACCES ? error_prefix(error, r, "RAPL counters are for root only: ") : r;
}

static int read_watts(struct sensor *sensor, double now_s, double *ret_w, struct error *error) {
    struct rapl *rapl = CONTAINER_OF(sensor, struct rapl, sensor);
    double elapsed_s = now_s - rapl->read_at_s, energy_j = 0;

    /* A failure leaves the zones read at different times. */
    rapl->read_at_s = UNKNOWN;
    for (struct zone *zone = rapl->zones; zone < rapl->zones + rapl->n_zones; zone++) {
        double before_uj = zone->energy_uj;

        int r = read_counter(zone, error);
        if (r < 0)
            return r;
        energy_j += counter_energy_j(before_uj, zone->energy_uj, zone->range_uj, elapsed_s);
    }

    rapl->read_at_s = now_s;
    if (energy_j == 0 && elapsed_s > 0)
        return error_set(error, -EINVAL, "the RAPL counters stand still, as in a virtual machine");
    *ret_w = energy_j / elapsed_s;
    return 0;
}

static void release(struct sensor *sensor) {
    struct rapl *rapl = CONTAINER_OF(sensor, struct rapl, sensor);

    for (size_t i = 0; i < rapl->n_zones; i++)
        free(rapl->zones[i].directory);
    free(rapl->zones);
    free(rapl);
}

static int add_zone(struct rapl *rapl, const char *directory, struct error *error) {
    rapl->zones = xgrow(rapl->zones, &rapl->capacity, rapl->n_zones + 1, sizeof *rapl->zones);

    struct zone *zone = &rapl->zones[rapl->n_zones++];
    zone->directory = xstrdup(directory);

    int r = sysfs_read_figure(directory, "max_energy_range_uj", &zone->range_uj, error);
    return r < 0 ? r : read_counter(zone, error);
}

/* Of the subzones, core and uncore are part of the package's count, and dram is not. */
static int add_package(struct rapl *rapl, const char *directory, struct error *error) {
    CLEANUP(globfree) glob_t subzones = sysfs_find(directory, "/intel-rapl:*");

    int r = add_zone(rapl, directory, error);
    for (size_t i = 0; r == 0 && i < subzones.gl_pathc; i++)
        if (sysfs_matches(subzones.gl_pathv[i], "name", "dram"))
            r = add_zone(rapl, subzones.gl_pathv[i], error);
    return r;
}

int sensor_find_rapl(const char *root, struct sensor **ret, struct error *error) {
    /* AMD's zones have this name too. Those of intel-rapl-mmio repeat them. */
    CLEANUP(globfree) glob_t zones = sysfs_find(root, "/sys/class/powercap/intel-rapl:*");
    struct rapl *rapl = xcalloc(1, sizeof *rapl);
    CLEANUP(sensor_freep) struct sensor *sensor = &rapl->sensor;
    struct buffer description = {0};
    size_t n_packages = 0;

    *rapl = (struct rapl){{"package", .read = read_watts, .free = release}, .read_at_s = UNKNOWN};
    for (size_t i = 0; i < zones.gl_pathc; i++) {
        /* This leaves out psys, which overlaps the packages. */
        if (!sysfs_matches(zones.gl_pathv[i], "name", "package-*"))
            continue;

        int r = add_package(rapl, zones.gl_pathv[i], error);
        if (r < 0)
            return r;
        n_packages++;
    }
    if (n_packages == 0)
        return error_set(error, -ENODEV, "no RAPL package in %s/sys/class/powercap", root);

    buffer_printf(&description, "RAPL (%zu package and %zu dram zones)", n_packages,
                  rapl->n_zones - n_packages);
    sensor->description = buffer_string(&description);
    *ret = TAKE(sensor);
    return 0;
}
