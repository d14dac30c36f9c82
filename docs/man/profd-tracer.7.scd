profd-tracer(7) "profd"

# NAME

profd-tracer - trace an unmodified MPI program for profd

# SYNOPSIS

*LD_PRELOAD=*_LIBDIR_*/profd/libprofd-mpi.so* *mpiexec* ...

# DESCRIPTION

*profctl run --mpi* preloads the tracer and sets its variables, but it also works alone. Each rank
writes a CLOG-02.44 stream and flushes it twice a second. The job shows in *profctl jobs*, and
becomes one run when every rank has returned from *MPI_Finalize*. An idle rank writes 1 KiB a
second, and a call takes 64 to 160 bytes.

The tracer links only with libc, installs no signal handler, and has one thread, which blocks all
signals. The program's threads never wait for the reader of the trace.

# ENVIRONMENT

Open MPI passes variables to other nodes only with *-x*. Without one of the first two variables, the
tracer does nothing.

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
	*MPI_Init* broadcasts a name for the job, and hangs if some rank runs without the tracer.

*PROFD_TRACE_REGIONS*
	1 turns on regions.

# REGIONS

The code between MPI_Pcontrol(1, "name") and MPI_Pcontrol(-1, "name") is a region, and becomes a
phase. Regions belong to the calling thread, and may nest or overlap. A name is cut to 31 bytes, and
only a process's first 254 names count.

With regions off, the name is never read. With regions on, a bare MPI_Pcontrol(1) does not harm the
job, but may open a region with an arbitrary name.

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
*MPI_Finalize*. All other calls count as computation, including MPI-4's large-count, partitioned and
persistent collective calls. Polls within about a microsecond of each other are logged as one.

Each thread that calls MPI is a timeline, at any threading level. A new thread takes over the
timeline of one that has ended. Records carry the world rank, and a message's peer is its rank in
the call's communicator.

# FAILURES

Nothing is learned from an incomplete trace.

- If the daemon is absent, dies or refuses the trace, or the disk is full, the job goes on untraced.
  Rank 0 says why in one line.
- If the reader falls 32 MiB behind a rank, which is about 450,000 calls, that rank says so and goes
  on untraced. A program that does nothing but make MPI calls can outrun the daemon.
- If the reader is behind at the end, *MPI_Finalize* waits until it has stalled for 1 s, and for 5 s
  at most.
- After *MPI_Abort*, a fatal signal, or an exit without *MPI_Finalize*, no run is recorded.
- Processes that the program forks or spawns are not traced.
- If the program uses another MPI than the tracer, its calls pass through, and each rank says so. A
  process that uses no MPI is unaffected.

# SUPPORTED PROGRAMS

The tracer is built on 64-bit Linux, for MPICH if meson finds it, or else for Open MPI.
*-Dmpi=disabled* leaves it out, and *-Dmpi_library=ompi-c* chooses by pkg-config name. To run the
tests on a build for Open MPI, set PROFD_MPIEXEC='mpiexec.openmpi --oversubscribe'.

- C and C++ are traced, also in a module that an interpreter loads.
- Fortran with *mpif.h* or *use mpi* is traced only with MPICH. Leave regions off, since
  *MPI_PCONTROL* takes no name.
- Fortran with *use mpi_f08*, and statically linked programs, run untraced.

# EXAMPLES

```
export PROFD_TRACE_SOCKET=/run/profd/profd.sock
export PROFD_TRACE_PARAMS='{"task":"jacobi","id":"4711"}'
LD_PRELOAD=/usr/lib/x86_64-linux-gnu/profd/libprofd-mpi.so \\
    mpiexec -n 4 ./jacobi
```

# SEE ALSO

*profctl-run*(1), *profctl-trace*(1)
