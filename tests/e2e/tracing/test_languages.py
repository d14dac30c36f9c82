"""One small program in each language, under each MPI, from `profctl run --mpi` to the daemon."""

import json
import os
import subprocess
import sys

import pytest
from harness import ROOT, wait_until
from mpis import EACH_MPI, LANGUAGES, PHASE_SOURCES, build, mpiexec, needs

RANKS = 2
INT = 4
FORTRAN = [PHASE_SOURCES / "profd.f90", LANGUAGES / "ring.F90"]
BUILDS = {
    "c": ["mpicc", LANGUAGES / "ring.c"],
    "c++": ["mpicxx", "-xc++", LANGUAGES / "ring.c"],
    "mpif.h": ["mpifort", "-fallow-argument-mismatch", *FORTRAN],
    "use mpi": ["mpifort", "-DUSE_MPI", *FORTRAN],
    "use mpi_f08": ["mpifort", "-DUSE_MPI_F08", *FORTRAN],
}
PYTHON_ENV = {"PYTHONPATH": str(ROOT / "client/python"), "PYTHONDONTWRITEBYTECODE": "1"}


def assert_ring_is_learned(wrapper, *command, env={}):
    done = wrapper.run("--json", "--mpi", *command, env=env)
    (record,) = map(json.loads, done.stderr.splitlines())
    assert (done.stdout, record["cores"]) == (f"{RANKS}\n", RANKS)

    phases = wrapper.learned()
    sizes = {
        name: (phase["sent_bytes"]["average"], phase["received_bytes"]["average"])
        for name, phase in phases.items()
        if name not in ("mpi", "other")
    }
    items = dict(setup=0, exchange=150, reduce=10, report=0)
    assert sizes == {name: (RANKS * INT * n,) * 2 for name, n in items.items()}
    assert phases["exchange"]["threads"]["average"] == RANKS
    assert phases["exchange"]["mpi_s"]["average"] > 0
    assert phases["setup"]["duration_s"]["average"] >= 0.05 and wrapper.runs() == 1


@pytest.mark.parametrize("mpi", EACH_MPI)
@pytest.mark.parametrize("language", BUILDS)
def test_compiled_languages(wrapper, mpi, language):
    compiler, *arguments = BUILDS[language]
    program = build(wrapper.directory, f"{compiler}.{mpi}", *arguments)
    assert_ring_is_learned(wrapper, *mpiexec(RANKS, mpi), program)


@needs("mpich")
@pytest.mark.parametrize(
    "options", ["-DSESSIONS", "-DLARGE_COUNTS", "-DLARGE_COUNTS -fno-plt -Wl,-z,now"]
)
def test_what_mpi_4_adds(wrapper, options):
    program = build(wrapper.directory, "mpicc.mpich", *options.split(), LANGUAGES / "ring.c")
    assert_ring_is_learned(wrapper, *mpiexec(RANKS), program)


@needs("mpich")
def test_a_program_with_addresssanitizer(wrapper):
    program = build(wrapper.directory, "mpicc.mpich", "-fsanitize=address", LANGUAGES / "ring.c")
    env = {"ASAN_OPTIONS": "detect_leaks=0"}
    assert_ring_is_learned(wrapper, *mpiexec(RANKS), program, env=env)


@needs("mpich")
def test_arrays_of_large_counts(wrapper):
    source = """
        #include <mpi.h>
        int main(void) {
            MPI_Count counts[] = {3, 5};
            MPI_Aint places[] = {0, 3};
            int items[8] = {0};
            MPI_Init(0, 0);
            MPI_Allgatherv_c(MPI_IN_PLACE, 0, 0, items, counts, places, MPI_INT, MPI_COMM_WORLD);
            return MPI_Finalize();
        }
    """
    program = build(wrapper.directory, "mpicc.mpich", "-xc", "-", source=source)
    wrapper.run("--mpi", *mpiexec(RANKS), program)
    assert wrapper.learned()["mpi"]["received_bytes"]["average"] == (3 + 5) * INT


@needs("openmpi")
def test_mpi4py(wrapper):
    pytest.importorskip("mpi4py")
    program = [sys.executable, LANGUAGES / "ring.py"]
    assert_ring_is_learned(wrapper, *mpiexec(RANKS, "openmpi"), *program, env=PYTHON_ENV)


@needs("mpich")
def test_python_over_mpich(wrapper):
    program = [sys.executable, LANGUAGES / "ring_ctypes.py"]
    assert_ring_is_learned(wrapper, *mpiexec(RANKS), *program, env=PYTHON_ENV)


@pytest.mark.skipif("PROFD_MPI_PREFIXES" not in os.environ, reason="no PROFD_MPI_PREFIXES")
@pytest.mark.parametrize("prefix", os.environ.get("PROFD_MPI_PREFIXES", "").split(":"))
@pytest.mark.parametrize("language", ["mpi4py", "c", "sessions"])
def test_other_installations(wrapper, prefix, language):
    """Each prefix has an MPI with sessions, and a Python with mpi4py for it."""
    if language == "mpi4py":
        program = [f"{prefix}/bin/python", LANGUAGES / "ring.py"]
    else:
        options = [f"-I{prefix}/include", f"-L{prefix}/lib", f"-Wl,-rpath,{prefix}/lib"]
        options += [f"-D{language.upper()}", LANGUAGES / "ring.c", "-lmpi"]
        program = [build(wrapper.directory, "cc", *options)]
    launcher = [f"{prefix}/bin/mpiexec", "-n", RANKS]
    assert_ring_is_learned(wrapper, *launcher, *program, env=PYTHON_ENV)


@needs("openmpi")
def test_fortran_that_an_interpreter_loads_after_mpi_init(wrapper):
    pytest.importorskip("mpi4py")
    source = """
        subroutine spread() bind(c)
            use mpi_f08
            integer :: items(7) = 0
            call MPI_Bcast(items, 7, MPI_INTEGER, 0, MPI_COMM_WORLD)
        end subroutine
    """
    options = ["-shared", "-fPIC", "-xf95", "-ffree-form", "-"]
    module = build(wrapper.directory, "mpifort.openmpi", *options, source=source)
    script = f"from mpi4py import MPI; import ctypes; ctypes.CDLL('{module}').spread()"
    wrapper.run("--mpi", *mpiexec(RANKS, "openmpi"), sys.executable, "-c", script)
    wait_until(lambda: "mpi" in wrapper.learned())
    assert wrapper.learned()["mpi"]["sent_bytes"]["average"] == 7 * INT


@needs("mpich")
@needs("openmpi")
def test_one_script_may_run_both(wrapper):
    lines = []
    for mpi in "mpich", "openmpi":
        (wrapper.directory / mpi).mkdir()
        program = build(wrapper.directory / mpi, f"mpicc.{mpi}", LANGUAGES / "ring.c")
        lines += [subprocess.list2cmdline([*mpiexec(RANKS, mpi), program])]
    assert wrapper.run("--mpi", "sh", "-c", "\n".join(lines)).stderr == ""
    assert wrapper.learned()["reduce"]["sent_bytes"]["average"] == 2 * RANKS * INT * 10
