/* A node's power draw against its load. */
#pragma once

#include "common/records/spec.h"

enum power_basis {
    POWER_NONE,
    POWER_ESTIMATED,
    POWER_DECLARED,
    POWER_MEASURED,
};

/* What the watts are of. Figures of two scopes must never be mixed or compared. */
enum power_scope {
    POWER_OF_NODE,
    POWER_OF_PACKAGES, /* the processors and perhaps their memory, as RAPL counts */
    N_POWER_SCOPES,
};

struct power_curve {
    enum power_basis basis;
    enum power_scope scope;
    double watts[POWER_KNOTS];
};

/* From the best that the specification has: a curve, idle and peak watts, or the spec sheet. */
struct power_curve power_curve_from_spec(const union spec *spec);

/* A curve of the usual shape through one reading. */
struct power_curve power_curve_through(enum power_scope scope, double load, double power_w);

/* UNKNOWN without a curve or a load. */
double power_at(const struct power_curve *curve, double load);
