profctl-node-probe(1) "profd"

# NAME

profctl-node-probe - describe this machine, and register it as a node

# SYNOPSIS

*profctl node probe* [_NODE_] [_OPTION_]...

# DESCRIPTION

_NODE_ defaults to $SLURMD_NODENAME, or else the short host name. The probe finds these fields, and
leaves out any that the system does not give:

*cores*, *chips*, *memory_bytes*
	From hwloc: the physical cores and usable memory of the whole machine, even in a cgroup or under
	a CPU binding.

*mhz*
	The nominal clock: cpufreq's *base_frequency*, or else ACPI's *nominal_freq*, or else the figure
	in the CPU model's name.

*net_bytes_per_s*
	The fastest single Ethernet or InfiniBand port that is up. Bonds, bridges, and the virtio,
	VMware, Hyper-V and Xen adapters do not count.

*cpu_score*
	The result of the benchmark below.

*class*
	The CPU model, chips, cores per chip and memory, as in epyc-7763-2x64c-512g. Memory is rounded
	up to 4, 5, 6 or 7 times a power of two, so that what firmware and the kernel reserve does not
	split a class.

It does not find GPUs, partitions or power figures. Add those with *profctl node set*, and later
probes keep them.

# OPTIONS

*--print*
	Write one line for *profctl import*, and register nothing. This needs no daemon.

*--class* _NAME_
	Choose the class. Use it for nodes that differ only in GPUs or links, which otherwise share a
	class with the link of the last one probed. A later probe keeps your class if it can reach the
	daemon.

*--cpu-score* _N_, *--no-benchmark*
	Skip the benchmark, and give this score or none.

*--force*
	Replace the class's score even by a similar one.

*--root* _DIR_
	Read the clock and the links in _DIR_/sys. hwloc's *HWLOC_XMLFILE* replaces the rest.

# THE BENCHMARK

One thread runs for 3 s: integer arithmetic, floating point, unpredictable branches, and pointer
chasing in the second-level cache. Each is timed in pieces of some tens of microseconds, on one
allowed CPU after another. The score is the geometric mean of the best speeds. The timed code is
compiled with the same options in every build.

Other work hardly disturbs it, but a full machine with boost clocks or busy hardware threads really
is slower, so prefer an idle one. With cores of two kinds, the score is that of the fastest among
the first 20 allowed CPUs. Vector units and memory bandwidth are not measured, and the daemon
corrects a class's speed from its runs. Only ratios between scores matter, so *do not mix these with
scores from another benchmark*.

On a node whose relay only publishes, the replicas take its figures only if it is the first node of
its class. To change the others, import the output of *--print* on a full replica.

A class has one score, and a change of over 5% makes the daemon forget the speed that it has
learned. So a probe keeps the registered score unless the two differ by a factor of over 1.25.
*--print* does the same if it can reach the daemon. If it cannot, give *--no-benchmark* when you
survey known classes again, since *import* takes any score that it is given.

# EXAMPLES

Survey 16 nodes with one job:

```
srun --nodes 16 --ntasks-per-node 1 --exclusive \\
    profctl node probe --print >nodes.jsonl
sudo profctl import nodes.jsonl
```

# SEE ALSO

*profctl*(1)
