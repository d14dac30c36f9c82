#include "client/profctl/meter/counter.h"

#include "common/base/macros.h"

double counter_energy_j(double before_uj, double after_uj, double range_uj, double elapsed_s) {
    double most_uj = COUNTER_MAX_W * elapsed_s * 1e6;
    double used_uj = after_uj - before_uj + (after_uj < before_uj ? range_uj : 0);

    return most_uj < range_uj && used_uj >= 0 && used_uj <= most_uj ? used_uj / 1e6 : UNKNOWN;
}
