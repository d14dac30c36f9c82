"""ring.c with mpi4py."""

import time
from array import array

import profd

out, received = array("i", [1] * 100), array("i", [0] * 100)

with profd.phase("setup"):
    time.sleep(0.05)
    from mpi4py import MPI

    world = MPI.COMM_WORLD
    rank = world.rank
    following, previous = (rank + 1) % world.size, (rank - 1) % world.size

with profd.phase("exchange"):
    world.Sendrecv(out, following, 0, received, previous, 0)
    request = world.Irecv(received, previous, 1)
    world.Send(out[:50], following, 1)
    request.Wait()

with profd.phase("reduce"):
    world.Allreduce(MPI.IN_PLACE, [out, 10, MPI.INT])

with profd.phase("report"):
    if rank == 0:
        print(out[0])
