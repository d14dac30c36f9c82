/* The limit that cpufreq puts on the CPUs' clock, as Slurm's --cpu-freq or cpupower sets it. */
#pragma once

enum cpu_choice {
    CPUS_OF_NODE,
    CPUS_OF_PROCESS, /* those that this process may run on */
};

/* The mean over the capped CPUs, or UNKNOWN if those are under half of all. Half is enough, since
 * Slurm leaves alone the hardware threads that a step does not use. Reads below `root`, which is ""
 * for the machine's own. */
double clock_cap_mhz(const char *root, enum cpu_choice choice);
