profd-tracer(7) "profd"

# NAME

profd-tracer - trace an unmodified MPI program for profd

# SYNOPSIS

*LD_PRELOAD=*_LIBDIR_*/profd/libprofd-mpi.so* *mpiexec* ...

# DESCRIPTION

*profctl run --mpi* preloads the tracer and sets its variables, but it also works alone. Each rank
writes a CLOG-02.44 stream and flushes it twice a second. The job shows in *profctl jobs*, and
becomes one run when every rank has returned from *MPI_Finalize*. A rank that has named phases or
used MPI sessions is traced until it exits. An idle rank writes 1 KiB a second, and a call takes 64
to 160 bytes.

Once the program has initialised MPI, libprofd-mpi.so loads the tracer for that MPI from its own
directory: libprofd-mpi-mpich.so or libprofd-mpi-openmpi.so.

The tracer links only with libc, installs no signal handler, and has one thread, which blocks all
signals. The program's threads never wait for the reader of the trace.

# ENVIRONMENT

Without one of the first two variables, the tracer does nothing. Where Open MPI's *mpiexec* reaches
other nodes through ssh, it passes on only the variables that *-x* names. Name LD_PRELOAD and these.

*PROFD_TRACE_SOCKET*
	The daemon's socket. Only ranks on the daemon's node can reach it.

*PROFD_TRACE_DIR*
	Otherwise, a directory for *profctl follow*, which jobs may share. Its last component is created.
	A rank writes clog2\__JOB_\_taskID=_RANK_, and the parameters go to .clog2\__JOB_.params. The
	follower takes *task*, *node*, *id*, the size, the resources, the issued bounds,
	*submitted_at*, *account* and *work_dir* from there. A job whose files already exist is not
	traced, except under *profctl run*, where each program gets its own files.

*PROFD_TRACE_PARAMS*
	The parameters of *trace.stream* in *profd-protocol*(7), as one line of JSON. Give each
	*mpiexec* its own *id*. With an id, the tracer sends nothing through MPI. Without one,
	*MPI_Init* broadcasts a name for the job, and hangs if some rank runs without the tracer. A
	program that starts with an MPI session needs an id.

*PROFD_TRACE_REGIONS*
	1 turns on regions.

*PROFD_RUN_SOCKET*
	Set by *profctl run*. It takes ranks on its node for untraced if they lack this variable, or are
	in another network namespace.

# REGIONS

The phases of *profd-phase*(3) are always regions of the trace. With regions on, so is the code
between MPI_Pcontrol(1, "name") and MPI_Pcontrol(-1, "name"). A region becomes a phase of the run.
Regions may nest or overlap. They belong to the calling thread, or to the rank's first if that thread
has called no MPI. A name is cut to 255 bytes, of which other readers of CLOG see 31. Only a
process's first 254 names count.

With regions off, the name of *MPI_Pcontrol* is never read. With regions on, a bare MPI_Pcontrol(1),
which is all that Fortran has, does not harm the job, but may open a region with an arbitrary name.

# WHAT IS COUNTED

Sends in every mode, blocking, non-blocking or persistent
	Their bytes, when they start.

Receives, also matched ones, waits and tests
	The bytes that arrived, on completion.

Broadcast, gather, scatter, all-to-all and reduce, in all forms, blocking or not
	The bytes that must reach other ranks. The root of a broadcast of n bytes to 4 ranks sends 3n.

*MPI_Allreduce* and scans
	The buffer, once in each direction.

*MPI_Put*, *MPI_Get*, *MPI_Accumulate*
	The bytes, at the origin.

Only the time is counted for barriers, probes, blocking neighbour collectives, the making of
communicators, window synchronisation and atomics, blocking file reads and writes, and
finalisation. All other calls count as computation, including MPI 4's partitioned and persistent
collective calls and *MPI_Isendrecv*. Polls within about a microsecond of each other are logged as
one.

A large-count call such as *MPI_Send_c* counts as its plain form, unless it is made by a library
that was loaded after MPI was initialised.

Each thread that calls MPI is a timeline, at any threading level. A new thread takes over the
timeline of one that has ended. Records carry the world rank, and a message's peer is its rank in
the call's communicator.

# FAILURES

Nothing is learned from an incomplete trace. Under *profctl run*, the first cause is printed as one
line. Otherwise rank 0 prints it, or the rank that it concerns.

- If the daemon is absent, dies or refuses the trace, or the disk is full, the job goes on untraced.
- If the reader falls 32 MiB behind a rank, which is about 450,000 calls, that rank goes on untraced.
  A program that does nothing but make MPI calls can outrun the daemon.
- If the reader is behind at the end, *MPI_Finalize* waits until it has stalled for 1 s, and for 5 s
  at most.
- After *MPI_Abort*, a fatal signal, or an exit without *MPI_Finalize*, no run is recorded. The same
  holds if a rank that is traced until it exits ends by *\_exit*(2) or *execve*(2).
- Processes that the program forks or spawns are not traced.
- If there is no tracer for the program's MPI, or another profiling tool comes before the tracer, the
  calls pass through. A process that uses no MPI is unaffected.

# SUPPORTED PROGRAMS

The tracer runs on 64-bit Linux. It traces programs that are started by *mpiexec* or *srun*, or by
themselves, and that begin with *MPI_Init* or with an MPI session:

- C and C++, also in a module that an interpreter loads
- Fortran with *mpif.h*, *use mpi* or *use mpi_f08*
- Python with mpi4py

It cannot be preloaded into a program that has MPI linked in statically, or is set-user-ID. It does
not see calls through a handle from *dlopen*(3).

A tracer links with no MPI, and serves every library with the binary interface that it was built
for. Those built on Debian 12 have been tried with MPICH 4.0 and 5.0, and Open MPI 4.1 and 5.0. Intel
MPI, MVAPICH and Cray MPICH have MPICH's interface, but have not been tried.

# BUILDING A TRACER FOR YOUR OWN MPI

Try the packaged tracers first. Build your own if your MPI has changed its mpi.h, or is a release of
Open MPI that has large-count calls. In profd's sources:

```
meson setup build-mpi -Dtests=disabled -Dmpi=enabled \\
    -Dmpi_library=/opt/openmpi/include
ninja -C build-mpi client/tracer/libprofd-mpi.so
install -D -t /opt/openmpi/lib/profd build-mpi/client/tracer/libprofd-mpi*.so
```

Then have that MPI's environment module set PROFD_TRACER=/opt/openmpi/lib/profd/libprofd-mpi.so. The
directory must be at the same path on all nodes.

*-Dmpi_library* takes the directory that holds mpi.h, or a pkg-config name such as *ompi-c*. For both
interfaces, give two with a comma between. By default, meson builds a tracer for each of *mpich* and
*ompi-c* that it finds. *-Dmpi=disabled* leaves them out.

# EXAMPLES

```
export PROFD_TRACE_SOCKET=/run/profd/profd.sock
export PROFD_TRACE_PARAMS='{"task":"jacobi","id":"4711"}'
LD_PRELOAD=/usr/lib/x86_64-linux-gnu/profd/libprofd-mpi.so \\
    mpiexec -n 4 ./jacobi
```

# SEE ALSO

*profctl-run*(1), *profctl-trace*(1), *profd-phase*(3)
