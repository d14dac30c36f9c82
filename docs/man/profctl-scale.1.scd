profctl-scale(1) "profd"

# NAME

profctl-scale - show how many cores or nodes to ask for

# SYNOPSIS

*profctl scale* _TASK_ [_NODE_] [_OPTION_]...

*profctl rank* _TASK_ [_NODES_] *--choose* width,clock [_OPTION_]...

# DESCRIPTION

A job's *width* is its cores, with the nodes and GPUs that go with them. *scale* predicts the task
at each of several widths on one class of nodes, recommends one, and prints the options for
*sbatch*. _NODE_ is by default the class on which the task runs most, of those whose cores or
memory are declared.

*TIME*, *AT MOST*
	The expected time and its bound.

*EFFICIENCY*
	The core-hours of the narrowest width that has run, over this row's. If the rows differ in GPUs,
	it compares GPU-hours.

*MEMORY/NODE*, *ENERGY*
	The expected peak on the fullest node, and what all its nodes draw, idle power included.

*SPEED*
	A bar as long as the row is fast.

A row with \* has run on this class, at this size and clock. A row with ? lies beyond the widths
that have run. Every figure is a prediction, as *profctl query* gives it.

# OPTIONS

*--efficiency* _P_
	Recommend the fastest width that is at least this efficient (70%). If none that suits is, the
	most efficient is recommended.

*--deadline* _T_
	Leave out widths whose time bound is longer. Without *--efficiency*, recommend the cheapest of
	the others. The wait in the queue is not counted.

*--size* _N_
	The input's size. The default is the latest run's.

*--mhz* _CLOCK_
	A cap on the clock. The default is none, or the latest run's if every run was capped.

*--gpus* _N_
	Only widths with this many GPUs. A task that has run both with and without them is by default
	shown with them, unless the class has none.

*--cores* _N_, *--node-count* _N_
	Add this width to the table.

*--partition* _NAME_
	In place of _NODE_: the partition's class on which the task runs most, or else its largest.

*--with* _FIELD_=_VALUE_
	Ask about a node that differs in this, as for *query*.

It also takes the query options and the job options of *profctl*(1). *--requested-time*,
*--requested-memory* and *--elapsed* are refused, since they hold for one width only.

# WIDTHS

The rows come from the completed runs among the task's latest 64. There are at most 24:

- the widths that have run on the class;
- doublings between the narrowest and the widest that have run anywhere, with a whole node before
  several;
- two doublings beyond the widest, as far as the class has nodes.

A task that has used neither MPI nor several nodes stays on one node. A task with GPUs gets only the
widths that have run.

Two widths are compared only if their inputs' sizes overlap. So a task that has run at one width, or
whose input always grew with its width, gets one row and the advice to try another.

A width is not recommended if its memory bound exceeds a node's memory, or if the class has too few
cores, GPUs or nodes for it. Nodes are not counted if the task has run on more of the class than are
declared. A width beyond those that have run is recommended only if no other suits, at least three
widths have run, and it is within a factor of two of them.

# CHOOSING THE CLASS AND THE CLOCK

*profctl rank --choose* width tries those widths on every class, and ranks each class at its best.
It goes *--by* time, energy or edp, and heeds *--deadline* and *--max-power*.

*--choose* clock tries no cap, and the five latest caps at which the task has run on the class. If
there are none, it tries 90%, 80% and 70% of the class's *--mhz*, rounded to 100 MHz. A cap must
gain 1% to be chosen. Unless the width is chosen or given, it is the latest run's.

# THE OPTIONS FOR SBATCH

*--partition*, *--exclude*
	A partition that has the class, and its nodes of other classes. One with only that class is
	preferred, and then the largest. profd does not know who may use a partition, so give
	*--partition* if that matters.

*--nodes*, *--ntasks*, *--cpus-per-task*, *--gpus*
	The cores are tasks if the task has used MPI or several nodes, and else the threads of one task.
	Divide them yourself for a program that has both ranks and threads.

*--cpu-freq*
	The cap in kHz. Slurm applies it to the steps of *srun*, and rounds it up to a clock that the
	processor has.

*--time*, *--mem*
	The safe limits, which need three runs at that width. See docs/design/limits.md. *--time* may be
	later than the deadline, since far fewer jobs may pass a limit than a bound.

With *--json*, these are the member *sbatch* of *recommended*, or of the first item of *ranking*.

# EXIT STATUS

3 if no width is recommended. Otherwise as in *profctl*(1).

# EXAMPLES

```
profctl scale ann/cfd --efficiency 80%
profctl scale ann/cfd n01 --size 2e9 --deadline 12h
profctl rank ann/cfd --by energy --deadline 6h --choose width,clock
```

# SEE ALSO

*profctl*(1), *profd-protocol*(7), *sbatch*(1), docs/guides/choose-a-width.md
