/* What was declared of a node's hardware. Whatever was not is UNKNOWN. */
#pragma once

#include "common/records/run.h"

/* Watts at loads 0, 0.1 and so on to 1. */
#define POWER_KNOTS 11
#define N_SPEC_FIGURES (12 + POWER_KNOTS)

union spec {
    struct {
        double cores, gpus, mhz, cpu_score, memory_bytes, net_bytes_per_s;
        double idle_w, peak_w, chips, tdp_w, year;
        double gpu_w; /* that one GPU adds to the curve while it is busy */
        double power_curve_w[POWER_KNOTS];
    };
    double all[N_SPEC_FIGURES];
};

void spec_init(union spec *spec);
bool spec_equal(const union spec *a, const union spec *b);

/* A node that was described without GPUs has none. */
double spec_gpus(const union spec *spec);

/* Whether nothing that sets the speed tells the two apart. */
bool spec_may_be_same_hardware(const union spec *a, const union spec *b);

bool spec_declares_same_watts(const union spec *a, const union spec *b);

/* `base` with the figures that `changes` has. */
union spec spec_overlay(const union spec *base, const union spec *changes);
