"""Phases that the ranks of a traced job name through profd-phase(3)."""

import json

from harness import profctl
from mpis import build, mpiexec, needs

pytestmark = needs("mpich")

PROGRAM = """
    #include <mpi.h>
    #include <profd-phase.h>
    #include <pthread.h>
    #include <unistd.h>
    #define PHASE(name, work) (profd_phase_begin(name), work, profd_phase_end(name))
    #define ALLREDUCE MPI_Allreduce(MPI_IN_PLACE, &(int){0}, 1, MPI_INT, MPI_SUM, MPI_COMM_WORLD)
    #define INIT MPI_Init_thread(0, 0, MPI_THREAD_MULTIPLE, &(int){0})
    static void in_threads(int count, void *(*work)(void *)) {
        pthread_t threads[count];
        for (int i = 0; i < count; i++) pthread_create(&threads[i], 0, work, 0);
        for (int i = 0; i < count; i++) pthread_join(threads[i], 0);
    }
"""


def job(wrapper, source):
    program = build(wrapper.directory, "mpicc.mpich", "-xc", "-", source=PROGRAM + source)
    return ["--mpi", *mpiexec(2), program]


def learned(wrapper, source, figure):
    assert wrapper.run(*job(wrapper, source)).stderr == ""
    return {name: phase[figure]["average"] for name, phase in wrapper.learned().items()}


def test_long_names_stay_apart(wrapper):
    stem = "assemble the stiffness matrix for the "
    names = [stem + "fluid", stem + "solid", "圧" * 20 + "一", "圧" * 20 + "二", "x" * 254 + "ä"]
    calls = "".join(f'PHASE("{name}", ALLREDUCE);' for name in [*names, "line\\n"])
    source = f"""int main(void) {{
        PHASE("{stem}mesh", usleep(1000)); INIT; {calls} return MPI_Finalize();
    }}"""
    sent = learned(wrapper, source, "sent_bytes")
    assert sent == {
        **dict.fromkeys([*names[:-1], "x" * 254, "line\\x0a"], 8),
        **dict.fromkeys([stem + "mesh", "mpi", "other"], 0),
    }


def test_a_long_name_of_stray_bytes_still_fits_a_phase(wrapper):
    name = "\\xff" * 200
    source = f'int main(void) {{ INIT; PHASE("{name}", ALLREDUCE); return MPI_Finalize(); }}'
    assert learned(wrapper, source, "sent_bytes")["\\xff" * 31] == 8
