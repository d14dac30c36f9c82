"""The MPIs that Debian has, each under its own name, whichever is the default."""

import os
import shutil
import subprocess

import pytest
from harness import BUILD, PATIENCE_S, ROOT

TRACER = BUILD / "client/tracer/libprofd-mpi.so"
PROGRAMS = BUILD / "tests/mpi"
LANGUAGES = ROOT / "tests/mpi/languages"
PHASE_SOURCES = ROOT / "client/phase"
PHASE_LIBRARY = BUILD / "client/phase/libprofd-phase.a"

# Open MPI is kept to shared memory and the loopback, which also saves its search for networks.
os.environ.update(
    OMPI_ALLOW_RUN_AS_ROOT="1",
    OMPI_ALLOW_RUN_AS_ROOT_CONFIRM="1",
    OMPI_MCA_btl="self,vader",
    OMPI_MCA_btl_vader_single_copy_mechanism="none",
    OMPI_MCA_ess_singleton_isolated="1",
    OMPI_MCA_hwloc_base_binding_policy="none",
    OMPI_MCA_mpi_yield_when_idle="1",
    OMPI_MCA_oob_tcp_if_include="lo",
    OMPI_MCA_pml="ob1",
    OMPI_MCA_rmaps_base_oversubscribe="1",
)


def needs(mpi):
    is_there = TRACER.with_stem(f"libprofd-mpi-{mpi}").exists() and shutil.which(f"mpiexec.{mpi}")
    return pytest.mark.skipif(not is_there, reason=f"built without {mpi}")


EACH_MPI = [pytest.param(mpi, marks=needs(mpi)) for mpi in ("mpich", "openmpi")]


def mpiexec(ranks, mpi="mpich"):
    return [f"mpiexec.{mpi}", "-n", str(ranks)]


def command(scenario, ranks=1, mpi="mpich"):
    """A scenario of the programs in tests/mpi, such as "traffic collectives"."""
    program, name = scenario.split()
    return [*(mpiexec(ranks, mpi) if ranks > 1 else []), PROGRAMS / f"{program}-{mpi}", name]


def build(directory, compiler, *arguments, source=None):
    """A program with the phase library, as its manual says to build one."""
    words = [compiler, f"-I{PHASE_SOURCES}", *arguments, "-xnone", PHASE_LIBRARY, "-o", "program"]
    done = subprocess.run(
        words, input=source, cwd=directory, capture_output=True, text=True, timeout=PATIENCE_S
    )
    assert done.returncode == 0, done.stderr
    return directory / "program"
