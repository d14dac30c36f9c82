#include "client/support/hardware/links.h"

#include <net/if_arp.h>

#include "client/support/sysfs.h"

/* Older kernels print an unknown speed as 65535 or 4294967295 instead of -1. */
#define UNKNOWN_SHORT_MBIT 65535
#define MAX_MBIT 1e8

/* A hypervisor's adapters have a device like real ones, but a made-up speed. */
static bool is_physical(const char *interface) {
    static const char *const virtual_drivers[] = {"*DRIVER=virtio_net*", "*DRIVER=vmxnet3*",
                                                  "*DRIVER=hv_netvsc*", "*DRIVER=vif*"};

    for (size_t i = 0; i < ELEMENTS(virtual_drivers); i++)
        if (sysfs_matches(interface, "device/uevent", virtual_drivers[i]))
            return false;
    return sysfs_matches(interface, "device/uevent", "*");
}

static double ethernet_bits_per_s(const char *interface) {
    if (sysfs_figure(interface, "type") != ARPHRD_ETHER || !is_physical(interface) ||
        !sysfs_matches(interface, "operstate", "up"))
        return UNKNOWN;

    double mbit = sysfs_figure(interface, "speed");
    return mbit != UNKNOWN_SHORT_MBIT && mbit < MAX_MBIT ? mbit * 1e6 : UNKNOWN;
}

/* RDMA over Ethernet, which may be emulated, is left to count as the Ethernet that it uses. */
static double infiniband_bits_per_s(const char *port) {
    return sysfs_matches(port, "state", "*: ACTIVE") &&
                   sysfs_matches(port, "link_layer", "InfiniBand")
               ? sysfs_figure(port, "rate") * 1e9
               : UNKNOWN;
}

static double fastest(const char *root, const char *pattern, double (*rate_of)(const char *path)) {
    CLEANUP(globfree) glob_t links = sysfs_find(root, pattern);
    double rate = 0;

    for (size_t i = 0; i < links.gl_pathc; i++)
        rate = fmax(rate, rate_of(links.gl_pathv[i]));
    return rate;
}

double links_fastest_bytes_per_s(const char *root) {
    double bits_per_s =
        fmax(fastest(root, "/sys/class/net/*", ethernet_bits_per_s),
             fastest(root, "/sys/class/infiniband/*/ports/*", infiniband_bits_per_s));

    return bits_per_s > 0 ? bits_per_s / 8 : UNKNOWN;
}
