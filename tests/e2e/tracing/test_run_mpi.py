"""A trace and its wrapper's record become one run."""

import json
import shlex
import shutil

import clog2
import pytest
from harness import TRACES, predicted, request, wait_until
from mpis import TRACER, command, needs
from pytest import approx
from users import configure
from wrapping import PROFCTL, by_name

RANKS = [(TRACES / f"live_p2_tailed_r{rank}.local").read_bytes() for rank in (0, 1)]
SPAN_S = 2.19798
NAMES = {"task": "t", "id": "j"}
RECORD = {**NAMES, "duration_s": 10, "cpu_s": 6, "peak_memory_bytes": 1e9, "outcome": "ok"}

needs_mpi = needs("mpich")


def total(phases, field):
    return sum(phase[field]["average"] for phase in phases.values())


@pytest.mark.parametrize("user", [None, "nobody"])
@pytest.mark.parametrize("order", [(0, 1, "record"), (1, "record", 0), ("record", 0, 1)], ids=str)
def test_they_are_one_run_in_any_order(wrapper, order, user):
    daemon, task = wrapper.daemon, f"{user}/t" if user else "t"
    for item in order:
        if item == "record":
            daemon.call("job.end", **RECORD, as_user=user)
        else:
            assert "error" not in daemon.stream(RANKS[item], **NAMES, wrapped=True, as_user=user)
    daemon.crash_and_restart()

    phases = wrapper.learned(task)
    assert wrapper.runs() == 1 and len(phases) > 1
    assert total(phases, "duration_s") == approx(10) and total(phases, "cpu_s") == approx(6)
    assert 10 - SPAN_S - 1e-3 < phases["other"]["duration_s"]["average"] < 10
    assert daemon.call("query", task=task)["memory_bytes"] == predicted(1e9)


def test_a_whole_trace_waits_and_is_not_learned_if_the_command_then_fails(wrapper):
    verdicts = [wrapper.daemon.stream(rank, **NAMES, wrapped=True) for rank in RANKS]
    assert verdicts[1]["held"] and wrapper.runs() == 0
    wrapper.daemon.call("job.end", **{**RECORD, "outcome": "failed"})
    phases = wrapper.daemon.call("query", task="t")["phases"]
    assert wrapper.runs() == 1 and [phase["name"] for phase in phases] == ["run"]


def test_the_record_stands_alone_if_the_trace_broke(wrapper):
    wrapper.daemon.stream(RANKS[0], **NAMES, wrapped=True)
    assert "error" in wrapper.daemon.stream(RANKS[1][:9000], **NAMES, wrapped=True)
    wrapper.daemon.call("job.end", **RECORD)
    assert list(wrapper.learned()) == ["run"]


def program(job, name, seconds, ranks=2):
    """The files of a program that spends all its time in one phase, and sends 100 bytes a rank."""

    def records(rank):
        return [
            clog2.define(0, 1000, 1001, name.encode()),
            clog2.event(0, 1000, rank=rank),
            clog2.send(0, 100, rank=rank),
            clog2.event(seconds, 1001, rank=rank),
        ]

    return [clog2.local(job, rank, ranks, records(rank)) for rank in range(ranks)]


PROGRAMS = [program(1, "mesh", 1), program(2, "solve", 3), program(3, "solve", 2, ranks=3)]


def durations(phases):
    return {name: phase["duration_s"]["average"] for name, phase in phases.items()}


def assert_has_all_programs(wrapper):
    phases = wrapper.learned()
    assert durations(phases) == approx(dict(mesh=1, solve=5, other=4))
    assert wrapper.runs() == 1 and total(phases, "sent_bytes") == 700


@pytest.mark.parametrize("record_after", [0, 1, 3, 4])
def test_several_programs_add_up_even_if_one_is_sent_again(wrapper, record_after):
    steps = [PROGRAMS[0], PROGRAMS[1], PROGRAMS[0], PROGRAMS[2]]
    steps.insert(record_after, None)
    for files in steps:
        if files is None:
            wrapper.daemon.call("job.end", **RECORD)
        for file in files or []:
            assert "error" not in wrapper.daemon.stream(file, **NAMES, wrapped=True, programs=3)
    assert_has_all_programs(wrapper)


def test_a_program_that_is_still_arriving_at_the_end_is_added(wrapper):
    *files, last = sum(PROGRAMS, [])
    for file in files:
        wrapper.daemon.stream(file, **NAMES, wrapped=True)
    wrapper.daemon.call("job.end", **RECORD)
    assert list(wrapper.learned()) == ["run"]
    wrapper.daemon.stream(last, **NAMES, wrapped=True)
    assert_has_all_programs(wrapper)


@pytest.mark.parametrize("count, seconds", [(2, 9), (65, 0.1)], ids=["at once", "too many"])
def test_the_record_stands_alone_if_programs_cannot_be_added(wrapper, count, seconds):
    for job in range(count):
        (file,) = program(job + 1, "solve", seconds, ranks=1)
        wrapper.daemon.stream(file, **NAMES, wrapped=True)
    wrapper.daemon.call("job.end", **RECORD)
    assert list(wrapper.learned()) == ["run"]


def test_a_follower_that_starts_late_sends_every_program(wrapper):
    wrapper.spool.mkdir()
    (wrapper.spool / "j.run").write_text(json.dumps(dict(format=1, run=RECORD)))
    for job, files in enumerate(PROGRAMS):
        (wrapper.spool / f".clog2_{job}.params").write_text(json.dumps(NAMES | dict(wrapped=True)))
        for rank, file in enumerate(files):
            (wrapper.spool / f"clog2_{job}_taskID={rank:06}").write_bytes(file)

    with wrapper.followed():
        wait_until(lambda: not list(wrapper.spool.glob("clog2*")) and not wrapper.spooled())
    assert_has_all_programs(wrapper)


@needs_mpi
@pytest.mark.parametrize("env", [{}, {"SLURM_JOB_NUM_NODES": "2"}], ids=["socket", "spool"])
def test_a_script_with_real_programs_has_the_traffic_of_all(wrapper, env):
    one, other = (
        shlex.join(map(str, command(*scenario)))
        for scenario in [("traffic point-to-point", 2), ("traffic collectives", 3)]
    )
    with wrapper.followed():
        script = f"{one}; {other}; {one}; sleep 0.5"
        done = wrapper.run("--mpi", "--regions", "sh", "-c", script, env=env)
        wait_until(lambda: not list(wrapper.spool.rglob("*taskID*")) and not wrapper.spooled())

    sent = {name: phase["sent_bytes"]["average"] for name, phase in wrapper.learned().items()}
    assert (sent["blocking"], sent["bcast"], done.stderr) == (2 * 80, 40, "")


def trace_of_phases(count):
    records = []
    for i in range(count):
        start, end = 1000 + 2 * i, 1001 + 2 * i
        records += [clog2.define(i, start, end, b"s%d" % i)]
        records += [clog2.event(i, start), clog2.event(i + 1, end)]
    return clog2.merged(records)


@pytest.mark.parametrize("phases", [1, 256])
def test_a_users_held_traces_displace_only_their_own(wrapper, phases):
    daemon, trace = wrapper.daemon, trace_of_phases(phases)

    def joined(user, id):
        daemon.call("job.end", task=id, id=id, duration_s=300, as_user=user)
        return "s0" in wrapper.learned(f"{user}/{id}")

    daemon.stream(trace, task="early", id="early", wrapped=True, as_user="ann")
    for id in map(str, range(257)):
        daemon.stream(trace, task=id, id=id, wrapped=True, as_user="bob")
    daemon.stream(trace, task="late", id="late", wrapped=True, as_user="ann")

    assert joined("ann", "early") and joined("ann", "late")
    assert joined("bob", "256") and not joined("bob", "0")


def test_the_trace_of_a_killed_wrapper_is_not_a_running_job(daemon):
    configure(daemon, "[limits]\nlive_jobs_per_user = 1\n")
    assert daemon.stream(trace_of_phases(1), **NAMES, wrapped=True, as_user="ann")["held"]
    daemon.call("job.report", task="t", id="next", duration_s=1, as_user="ann")


def test_a_report_that_the_record_overtook_lists_no_job(wrapper):
    wrapper.daemon.call("job.end", **RECORD)
    with wrapper.daemon.connect() as connection:
        assert connection.exchange(request("job.report", RECORD))["result"] == {}
        assert wrapper.jobs() == []


def test_an_id_is_required(daemon):
    for method in "job.report", "job.end":
        assert "id" in daemon.refusal(method, task="t", duration_s=1)["message"]
    assert "id" in daemon.refusal("trace.stream", task="t", wrapped=True)["message"]


@needs_mpi
def test_a_real_program_shows_its_progress_and_ends_as_one_run(wrapper):
    with wrapper.started("--mpi", "--regions", *command("control pauses", 2)) as job:
        wait_until(lambda: [j for j in wrapper.jobs() if j["ranks_seen"] == 2])
        job.stdin.write("\n")
        wrapper.job_in_phase("solve")
        assert len(wrapper.jobs()) == 1
        record = wrapper.finish(job, "\n")

    wait_until(lambda: "solve" in wrapper.learned())
    phases = wrapper.learned()
    assert wrapper.runs() == 1 and "load" in phases and wrapper.jobs() == []
    assert total(phases, "duration_s") == approx(record["duration_s"])
    answer = wrapper.daemon.call("query", task="t")
    assert answer["memory_bytes"] == predicted(record["peak_memory_bytes"])


@needs_mpi
@pytest.mark.parametrize("socket, env", [("absent", {}), ("sock", {"SLURM_JOB_NUM_NODES": "2"})])
def test_it_goes_through_follow_where_ranks_cannot_reach_the_daemon(wrapper, socket, env):
    with wrapper.followed():
        options = ["--socket", wrapper.directory / socket, "--mpi", "--regions"]
        wrapper.env.update(env)
        script = ["sh", "-c", '"$@" </dev/null; read x', "-"]
        with wrapper.started(*options, *script, *command("control names", 2)) as job:
            assert job.stdout.readline() == "finished\n"
            assert list(wrapper.spool.rglob("*taskID*")) and wrapper.runs() == 0
            record = wrapper.finish(job, "\n")
        wait_until(lambda: not list(wrapper.spool.rglob("*taskID*")) and not wrapper.spooled())

    assert wrapper.runs() == 1 and "step 0" in wrapper.learned() and not by_name(record)
    assert total(wrapper.learned(), "duration_s") == approx(record["duration_s"])


@needs_mpi
def test_the_tracer_is_found_from_an_install_that_was_moved(wrapper):
    options = json.loads((PROFCTL.parents[1] / "meson-info/intro-buildoptions.json").read_text())
    places = {option["name"]: option["value"] for option in options}
    programs = wrapper.directory / places["bindir"]
    libraries = wrapper.directory / places["libdir"] / "profd"
    for file, directory in (PROFCTL, programs), (TRACER, libraries):
        directory.mkdir(parents=True)
        shutil.copy(file, directory)

    done = wrapper.run(programs / "profctl", *wrapper.arguments(["--mpi", "env"]))
    assert f"LD_PRELOAD={libraries / TRACER.name}\n" in done.stdout


def test_the_command_runs_without_a_tracer(wrapper):
    done = wrapper.run("--mpi", "echo", "ran", env={"PROFD_TRACER": str(wrapper.spool)})
    assert done.stdout == "ran\n" and "without a trace" in done.stderr and wrapper.runs() == 1
