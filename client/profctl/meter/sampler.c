#include "client/profctl/meter/sampler.h"

#include "client/support/hardware/clock-cap.h"
#include "client/support/sysfs.h"

void sampler_done(struct sampler *sampler) {
    sensor_freep(&sampler->sensor);
    load_sample_done(&sampler->ticks);
}

int sampler_step(struct sampler *sampler, struct power_step *ret, struct error *error) {
    CLEANUP(load_sample_done) struct load_sample before = sampler->ticks;
    double before_s = sampler->now_s, power_w;

    sampler->ticks = (struct load_sample){0};
    int r = load_sample_read(&sampler->ticks, sampler->root, error);

    /* Unlike the monotonic clock, this one runs on while the machine is suspended. */
    if (r == 0)
        r = sysfs_read_figure(sampler->root, "proc/uptime", &sampler->now_s, error);
    if (r == 0)
        r = sampler->sensor->read(sampler->sensor, sampler->now_s, &power_w, error);
    if (r < 0)
        return r;

    *ret = (struct power_step){sampler->now_s - before_s, load_between(&before, &sampler->ticks),
                               power_w, clock_cap_mhz(sampler->root, CPUS_OF_NODE)};
    return 0;
}
