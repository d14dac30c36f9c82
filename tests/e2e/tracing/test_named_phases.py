"""Phases that a program names through profd-phase(3), without a trace."""

import os
import subprocess
import sys

import pytest
from harness import ROOT, install
from mpis import LANGUAGES, PHASE_SOURCES, build, command, mpiexec, needs
from pytest import approx
from wrapping import MIB, by_name

PYTHON_ENV = {"PYTHONPATH": str(ROOT / "client/python"), "PYTHONDONTWRITEBYTECODE": "1"}
NESTED = {
    "c": """
        #include <profd-phase.h>
        #include <unistd.h>
        int main(void) {
            profd_phase_begin("outer");
            for (int i = 0; i < 2; i++) {
                profd_phase_begin("inner"); usleep(50000); profd_phase_end("inner");
            }
            usleep(50000);
            profd_phase_end("outer");
            usleep(50000);
        }
    """,
    "fortran": """
        use profd
        integer :: i
        call profd_phase_begin("outer")
        do i = 1, 2
            call profd_phase_begin("inner  ")
            call execute_command_line("sleep 0.05")
            call profd_phase_end("inner")
        end do
        call execute_command_line("sleep 0.05")
        call profd_phase_end("outer")
        call execute_command_line("sleep 0.05")
        end
    """,
    "python": """if True:
        import profd, time
        inner = profd.phase("inner")(time.sleep)
        with profd.phase("outer"):
            inner(0.05), inner(0.05), time.sleep(0.05)
        time.sleep(0.05)
    """,
}


def python(source):
    return [sys.executable, "-c", f"import os, profd, sys, time\n{source}"]


def program(directory, language, source):
    if language == "python":
        return python(source)
    if language == "c":
        return [build(directory, "cc", "-xc", "-", source=source)]
    (directory / "main.f90").write_text(source)
    return [build(directory, "gfortran", PHASE_SOURCES / "profd.f90", "main.f90")]


def phases_of(wrapper, *words, **options):
    return by_name(wrapper.record(*words, env=PYTHON_ENV, **options))


@pytest.mark.parametrize("language", NESTED)
def test_phases_nest_and_add_up(wrapper, language):
    record = wrapper.record(*program(wrapper.directory, language, NESTED[language]), env=PYTHON_ENV)
    seconds = {name: phase["duration_s"] for name, phase in by_name(record).items()}
    assert set(seconds) == set(wrapper.learned()) == {"outer", "inner", "other"}
    assert seconds["inner"] >= 0.1 and seconds["outer"] >= 0.05 and seconds["other"] >= 0.05
    assert sum(seconds.values()) == approx(record["duration_s"])


@pytest.mark.parametrize("language", ["c", "python"])
def test_unmeasured_programs_make_no_system_call_for_them(directory, language):
    words = ["strace", "-o", directory / "calls", "-e", "trace=%network"]
    env = {**os.environ, **PYTHON_ENV}
    env.pop("PROFD_RUN_SOCKET", None)
    subprocess.run([*words, *program(directory, language, NESTED[language])], env=env, check=True)
    assert (directory / "calls").read_text() == "+++ exited with 0 +++\n"


@pytest.mark.parametrize("language", ["c", "python"])
def test_a_program_outlives_its_wrapper(directory, language):
    env = {**os.environ, **PYTHON_ENV, "PROFD_RUN_SOCKET": f"profd-test-{os.getpid()}"}
    words = program(directory, language, NESTED[language])
    assert subprocess.run(words, env=env, capture_output=True, check=True).stderr == b""


def test_each_has_its_own_cpu_time_and_memory(wrapper):
    source = """if True:
        with profd.phase("wait"):
            time.sleep(0.2)
        os.system("profctl phase other")
        with profd.phase("work"):
            held = b"x" * (200 << 20)
            while time.process_time() < 0.4: pass
    """
    phases = phases_of(wrapper, *python(source))
    assert phases["work"]["cpu_s"] > 0.2 > phases["wait"]["cpu_s"]
    assert phases["work"]["peak_memory_bytes"] > 200 * MIB > phases["wait"]["peak_memory_bytes"]


def test_they_nest_in_a_scripts_phases_and_end_with_their_process(wrapper):
    script = 'profctl phase script; "$@"; sleep 0.2; profctl phase last; sleep 0.2'
    unended = python("profd.phase('unended').__enter__(); time.sleep(0.05)")
    phases = phases_of(wrapper, "sh", "-c", script, "-", *unended)
    assert phases["unended"]["duration_s"] >= 0.05 and phases["last"]["duration_s"] >= 0.2


def test_an_exception_ends_the_phase_and_passes(wrapper):
    source = "try:\n with profd.phase('failing'): 1 / 0\nexcept ZeroDivisionError: time.sleep(0.3)"
    assert phases_of(wrapper, *python(source))["other"]["duration_s"] >= 0.3


def test_a_decorated_coroutine_or_generator_counts_while_it_runs(wrapper):
    source = """if True:
        import asyncio
        @profd.phase("fetch")
        async def fetch(answer):
            return await asyncio.sleep(0.1, answer)
        @profd.phase("read")
        def read():
            yield time.sleep(0.1)
        assert (asyncio.run(fetch(7)), list(read()), read.__name__) == (7, [None], "read")
    """
    phases = phases_of(wrapper, *python(source))
    assert phases["fetch"]["duration_s"] > 0.099 < phases["read"]["duration_s"]


def test_odd_names_are_cut_or_passed_over(wrapper):
    source = """
        #include <errno.h>
        #include <profd-phase.h>
        #include <string.h>
        int main(void) {
            static char longer[5000];
            memset(longer, 'x', 4999);
            memcpy(longer + 254, "ä", 2);
            const char *names[] = {0, "", "\\xff", "two words %s", longer};
            errno = EDOM;
            profd_phase_end("never begun");
            for (int i = 0; i < 5; i++)
                profd_phase_begin(names[i]), profd_phase_end(names[i]);
            profd_phase_end("never begun");
            return errno != EDOM;
        }
    """
    phases = phases_of(wrapper, *program(wrapper.directory, "c", source))
    assert set(phases) == set(wrapper.learned()) == {"other", "two words %s", "x" * 254}


def test_too_many_names_are_one_line(wrapper):
    source = "for i in range(2000):\n with profd.phase(str(i)): pass"
    (line,) = wrapper.run(*python(source), env=PYTHON_ENV).stderr.splitlines()
    assert "at most 256 phases" in line and len(wrapper.learned()) == 256


@needs("mpich")
def test_an_mpi_program_has_them_without_the_tracer(wrapper):
    ring = build(wrapper.directory, "mpicc.mpich", LANGUAGES / "ring.c")
    phases = phases_of(wrapper, *mpiexec(2), ring)
    assert set(phases) == {"setup", "exchange", "reduce", "report", "other"}


@needs("mpich")
def test_those_of_a_driver_replace_the_traces(wrapper):
    source = "with profd.phase('driven'): os.spawnvp(os.P_WAIT, sys.argv[1], sys.argv[1:])"
    phases_of(wrapper, "--mpi", *python(source), *command("traffic collectives", 3))
    phases = wrapper.learned()
    assert set(phases) == {"driven", "other"} and phases["driven"]["sent_bytes"]["average"] > 0


def test_the_installed_library_serves_c_and_fortran(wrapper):
    root = install(wrapper.directory / "stage")
    libraries = next(root.rglob("libprofd-phase.so")).parent
    (wrapper.directory / "main.c").write_text(NESTED["c"])
    (wrapper.directory / "main.f90").write_text(NESTED["fortran"])
    script = """
        cc main.c $(pkg-config --cflags --libs libprofd-phase) -o c
        gfortran $(pkg-config --variable=fortran_source libprofd-phase) main.f90 \
            $(pkg-config --libs libprofd-phase) -o fortran
    """
    env = {"PKG_CONFIG_SYSROOT_DIR": str(root), "PKG_CONFIG_LIBDIR": str(libraries / "pkgconfig")}
    subprocess.run(["sh", "-ec", script], env=os.environ | env, cwd=wrapper.directory, check=True)
    for name in "c", "fortran":
        record = wrapper.record(wrapper.directory / name, env={"LD_LIBRARY_PATH": str(libraries)})
        assert "inner" in by_name(record)
