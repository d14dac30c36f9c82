/* Whole-node power from a hwmon file, which holds microwatts. */
#include <libgen.h>
#include <stdlib.h>

#include "client/profctl/meter/sensor.h"
#include "client/support/sysfs.h"
#include "common/base/alloc.h"

static int read_file(const char *path, double *ret_w, struct error *error) {
    double microwatts;

    int r = sysfs_read_figure(path, NULL, &microwatts, error);
    if (r < 0)
        return r;
    if (!sensor_watts_are_plausible(microwatts / 1e6))
        return error_set(error, -EINVAL, "%s gives %g W, which no node draws", path,
                         microwatts / 1e6);
    *ret_w = microwatts / 1e6;
    return 0;
}

static int read_watts(struct sensor *sensor, UNUSED double now_s, double *ret_w,
                      struct error *error) {
    return read_file(sensor->description, ret_w, error);
}

static void release(struct sensor *sensor) {
    free(sensor);
}

int sensor_open_hwmon(const char *path, struct sensor **ret, struct error *error) {
    CLEANUP(buffer_done) struct buffer interval_path = {0};
    double watts;

    int r = read_file(path, &watts, error);
    if (r < 0)
        return r;

    buffer_printf(&interval_path, "%s_interval", path);
    double averaged_ms = known_or(sysfs_figure(buffer_string(&interval_path), NULL), 0);

    *ret = xcalloc(1, sizeof **ret);
    **ret = (struct sensor){"node", xstrdup(path), averaged_ms / 1000, read_watts, release};
    return 0;
}

/* Other drivers measure a GPU, a rail or one supply of several. */
static bool measures_whole_node(const char *path) {
    CLEANUP(freep) char *copy = xstrdup(path);
    const char *directory = dirname(copy);

    return sysfs_matches(directory, "name", "power_meter") &&
           !sysfs_matches(directory, "power1_is_battery", "1");
}

int sensor_find_hwmon(const char *root, struct sensor **ret, struct error *error) {
    /* Depending on the kernel, the ACPI driver's files are the hwmon device's or its parent's. */
    CLEANUP(globfree)
    glob_t files = sysfs_find(root, "/sys/class/hwmon/hwmon*/{,device/}power1_average");
    const char *chosen = NULL;

    for (size_t i = 0; i < files.gl_pathc; i++) {
        if (!measures_whole_node(files.gl_pathv[i]))
            continue;
        if (chosen)
            return error_set(error, -EINVAL,
                             "%s and %s are both power meters; name the one for the whole node "
                             "with --sensor",
                             chosen, files.gl_pathv[i]);
        chosen = files.gl_pathv[i];
    }
    if (!chosen)
        return error_set(error, -ENODEV, "no ACPI power meter in %s/sys/class/hwmon", root);
    return sensor_open_hwmon(chosen, ret, error);
}
