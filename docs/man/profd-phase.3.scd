profd-phase(3) "profd"

# NAME

profd-phase - name the phases of a program in C, C++, Fortran or Python

# SYNOPSIS

```
#include <profd-phase.h>

void profd_phase_begin(const char *name);
void profd_phase_end(const char *name);
```

```
use profd

call profd_phase_begin(name)
call profd_phase_end(name)
```

```
import profd

with profd.phase(name): ...
```

# DESCRIPTION

Under *profctl run*, the time between a begin and the end of the same name counts to that phase, and
profd learns to predict each phase. At other times the calls do nothing. They never fail or print,
and any thread may make them.

A name that comes again adds to its phase. Phases may nest or overlap, and each instant counts to
the open phase that began last. Time in none is called *other*. A phase that is never ended lasts
until its process ends.

A name is UTF-8, and is cut to 255 bytes. Fortran's trailing blanks are dropped. An empty name, or
an end without a begin, is passed over. A run has at most 256 phases.

In Python, *profd.phase* is also a decorator, and an exception ends the phase. For a coroutine or a
generator, the phase lasts from its first step to its last. In an asynchronous generator, use *with*.

# WITHOUT A TRACE

A phase gets its own time, CPU time, threads and memory. All the command's processes on the node
share one set of open phases. Times are exact. The other figures are sampled, so phases that last
less than a tenth of a second may share theirs with their neighbours.

Each call sends a message to *profctl*, which takes some 10 microseconds. So name the steps of a
program, and not its innermost loop.

# IN AN MPI PROGRAM

Under *profctl run --mpi*, the phases of a rank go into its trace, as described in
*profd-tracer*(7). Each then gets its MPI time and message bytes, and its time is the mean over the
ranks. A rank may name 254 phases.

Threads that call no MPI share the phases of the thread that initialised it. Any other thread that
calls MPI has its own phases from then on, and counts in the mean as a rank does.

Phases may begin before *MPI_Init*, of which at least the first 8,192 count. Those after *MPI_Finalize*
count if the rank has named one before it.

# BUILDING

```
cc main.c $(pkg-config --cflags --libs libprofd-phase)
gfortran $(pkg-config --variable=fortran_source libprofd-phase) main.f90 \\
    $(pkg-config --libs libprofd-phase)
```

The Fortran module comes as its source, profd.f90, since each compiler has its own format for
modules. The library needs only libc. For a program that must also run where profd is not installed,
link with *-l:libprofd-phase.a*.

# SEE ALSO

*profctl-run*(1), *profd-tracer*(7)
