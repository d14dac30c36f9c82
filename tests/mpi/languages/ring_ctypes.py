"""ring.c in Python over MPICH, for which Debian has no mpi4py."""

import ctypes
import time

import profd

# From MPICH's binary interface.
WORLD, INT, SUM = 0x44000000, 0x4C000405, 0x58000003
IN_PLACE, NO_STATUS = ctypes.c_void_p(-1), ctypes.c_void_p(1)

out, received = (ctypes.c_int * 100)(1), (ctypes.c_int * 100)()
rank, ranks, request = ctypes.c_int(), ctypes.c_int(), ctypes.c_int()

with profd.phase("setup"):
    time.sleep(0.05)
    # Calls are then looked up as an extension module's would be, with preloaded libraries first.
    ctypes.CDLL("libmpich.so.12", ctypes.RTLD_GLOBAL)
    mpi = ctypes.CDLL(None)
    mpi.MPI_Init(None, None)
    mpi.MPI_Comm_rank(WORLD, ctypes.byref(rank))
    mpi.MPI_Comm_size(WORLD, ctypes.byref(ranks))
    following, previous = (rank.value + 1) % ranks.value, (rank.value - 1) % ranks.value

with profd.phase("exchange"):
    mpi.MPI_Sendrecv(out, 100, INT, following, 0, received, 100, INT, previous, 0, WORLD, NO_STATUS)
    mpi.MPI_Irecv(received, 100, INT, previous, 1, WORLD, ctypes.byref(request))
    mpi.MPI_Send(out, 50, INT, following, 1, WORLD)
    mpi.MPI_Wait(ctypes.byref(request), NO_STATUS)

with profd.phase("reduce"):
    mpi.MPI_Allreduce(IN_PLACE, out, 10, INT, SUM, WORLD)
mpi.MPI_Finalize()

with profd.phase("report"):
    if rank.value == 0:
        print(out[0])
