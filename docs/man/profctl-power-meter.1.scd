profctl-power-meter(1) "profd"

# NAME

profctl-power-meter - measure this machine's power for the curve of its class

# SYNOPSIS

*profctl power meter* [_NODE_] [_OPTION_]...

# DESCRIPTION

The meter reads this machine's load and power, and sends them to the daemon. It needs an admin's
rights, and the daemon's socket on this machine. _NODE_ defaults to $SLURMD_NODENAME, or else the
short host name. Each reading that is sent is also printed. With *--json* it has *node*, *load*,
*power_w*, *scope* and *accepted*, and *mhz* if the clock is capped.

# OPTIONS

Without one of the first four options, the meter uses hwmon if that works, and else RAPL. It keeps
to one source while it runs.

*--source* hwmon
	Read *power1_average* of the ACPI *power_meter*, unless that is a battery or there are several.

*--source* rapl
	Read the energy counters of each package and its *dram*, but not *psys*, *core*, *uncore* or the
	*mmio* copies. RAPL leaves out fans, disks, GPUs and the losses of the power supplies. So its
	readings have the scope *package*, and all others the scope *node*.

*--sensor* _FILE_
	Read any hwmon file that holds the whole node's microwatts.

*--command* '_PROGRAM_ _ARGUMENT_...'
	Run a program that prints one number of watts, or the report of *ipmitool dcmi power reading* or
	of FreeIPMI's *ipmi-dcmi*. The text is split into words as by a shell, but no shell runs it, so
	put a pipeline in a script.

*--command-timeout* _T_
	Kill that program after this long (10s).

*--interval* _T_
	The length of one reading (1m).

*--count* _N_, *--once*
	Send this many readings, holding none back, and exit.

*--root* _DIR_
	Read proc/stat, proc/uptime and sys below _DIR_.

# READINGS

The load is the busy share of the physical cores. A core is as busy as the sum of its hardware
threads, up to 100%, so one rank on each core is full load. Time in *iowait* and *steal* is idle.

A reading is the mean load and power over the interval, sampled at least 6 times and at least every
10 s. It is made only if the load stays within 10 percentage points, from one sample before the
interval to one after. So a node whose load never holds still gives no readings. After a change of
load, the meter also waits for the sensor: for hwmon's averaging interval, or 5 s for a command.

The clock is capped if cpufreq holds at least half of the CPUs below their highest setting, through
*scaling_max_freq* or the governor *userspace*. Slurm's *--cpu-freq* and *cpupower frequency-set* do
that. The reading then has their mean cap as *mhz*. A change of the cap starts the interval again.

An energy counter may wrap between two samples. The sample is dropped if there was time for a whole
turn at 1,000 W, or if the counter was reset.

The daemon stores every reading, so the meter holds back those that add nothing. A steady node sends
8 readings on its first day, and 2 a day after that. For each tenth of the load's range, with a
cap and without:

- The first reading is sent at once. So is one that follows a rejected reading, up to three times.
- A reading within 15% of the last one sent waits 10 minutes. This pause doubles each time, up to 12
  hours.
- A reading that differs more is sent 10 minutes after the last, and the pauses start again.

# EXIT STATUS

*0*
	It has sent its count, or got SIGTERM or SIGINT.

*1*
	There is no readable sensor, its first figure is impossible, or the daemon does not allow the
	reading. *profd-meter.service* gives up after five failed starts in ten minutes.

If the sensor fails later or the daemon is away, the meter says so once and goes on. With a count,
it exits 1 or 4 instead.

# SEE ALSO

*profctl*(1), docs/guides/measure-power.md, docs/design/power.md
