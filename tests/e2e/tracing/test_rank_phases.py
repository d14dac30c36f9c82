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


def test_threads_that_call_no_mpi_do_not_shrink_the_phases(wrapper):
    source = """
        static void *work(void *_) { PHASE("kernel", usleep(100000)); return 0; }
        static void *end(void *_) { profd_phase_end("handed over"); return 0; }
        int main(void) {
            INIT;
            PHASE("read", usleep(200000));
            in_threads(3, work);
            profd_phase_begin("handed over");
            in_threads(1, end);
            ALLREDUCE;
            return MPI_Finalize();
        }
    """
    seconds, phases = learned(wrapper, source, "duration_s"), wrapper.learned()
    assert seconds["read"] >= 0.199 and seconds["kernel"] >= 0.099
    assert phases["read"]["threads"]["average"] == 2
    assert phases["mpi"]["sent_bytes"]["average"] == 8


def test_a_thread_that_calls_mpi_takes_its_open_phases_along(wrapper):
    source = """
        static void *work(void *_) {
            PHASE("outer", (PHASE("inner", ALLREDUCE), ALLREDUCE));
            return 0;
        }
        int main(void) { INIT; in_threads(1, work); ALLREDUCE; return MPI_Finalize(); }
    """
    assert learned(wrapper, source, "sent_bytes") == dict(outer=8, inner=8, mpi=8, other=0)


def test_the_phases_of_many_threads_are_merged_in_order(wrapper):
    source = """
        static void *work(void *_) { for (int i = 0; i < 700; i++) PHASE("kernel", 0); return 0; }
        int main(void) {
            INIT;
            for (int round = 0; round < 10; round++) {
                for (int i = 0; i < 700; i++) PHASE("step", MPI_Barrier(MPI_COMM_SELF));
                in_threads(3, work);
                PHASE("sum", ALLREDUCE);
            }
            return MPI_Finalize();
        }
    """
    wrapper.run("--node-count", 2, *job(wrapper, source))
    trace, _ = wrapper.spool.rglob("clog2_*taskID*")
    summary = json.loads(profctl("--json", "trace", trace).stdout)
    assert summary["states"]["kernel"]["count"] == 10 * 3 * 700

    events = json.loads(profctl("trace", trace, "--timeline", "-").stdout)["traceEvents"]
    slices = sorted((e["ts"], e["name"]) for e in events if e["name"] in ("kernel", "step", "sum"))
    names = [name for _, name in slices]
    assert names == 10 * (700 * ["step"] + 3 * 700 * ["kernel"] + ["sum"])


def test_an_exit_that_skips_the_end_of_the_trace_is_named(wrapper):
    source = 'int main(void) { INIT; PHASE("sum", ALLREDUCE); MPI_Finalize(); _exit(0); }'
    (line,) = wrapper.run(*job(wrapper, source)).stderr.splitlines()
    assert "not traced" in line and "_exit" in line
