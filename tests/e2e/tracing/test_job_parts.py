"""A job whose ranks reach different daemons becomes one run on every full replica."""

import contextlib

import clog2
import pytest
from harness import TRACES, request, wait_until
from mpis import command, mpiexec, needs
from operating import Site
from replicas import apply, exchange, own_events, report
from wrapping import Wrapper

RECORDED = {"clocksync_p2": 2, "intercomm_p4": 4, "latenames_p2": 2, "v220_p2": 2, "v241_p2": 2}


@pytest.fixture
def nodes(directory):
    with Site(directory / "n1") as first, Site(directory / "n2") as second:
        report(first, publish_only=True)
        report(second, publish_only=True)
        yield first, second


def learned(daemon, task="t"):
    """The task's runs, and every figure of its phases."""
    known = daemon.call("task.get", task=task)
    figures = {"runs": known["runs"], "duration_s": known["last_duration_s"]}
    for place, phase in enumerate(known["phases"]):
        for key, value in phase.items():
            if isinstance(value, dict):
                figures[f"{place} {phase['name']} {key}"] = value["average"]
    return figures


def same_run(daemon, other, task="t"):
    return learned(daemon, task) == pytest.approx(learned(other, task), rel=1e-9, abs=1e-12)


def rank_file(rank, ranks=2, job=1):
    """Only rank 0 names the state, and each rank ends at its own time inside it."""
    names = [clog2.define(0, 600, 601, b"solve")] if rank == 0 else []
    marks = [clog2.event(1 + rank, 600, rank=rank), clog2.send(2 + rank, 100, rank=rank)]
    return clog2.local(job, rank, ranks, names + marks)


def random_rank_file(rng, job, rank, ranks):
    records = [clog2.define(0, 602, 603, b"named")] if rank == job % ranks else []
    time = 0
    for _ in range(rng.randrange(1, 30)):
        time += rng.random()
        where = {"rank": rank, "thread": rng.randrange(2)}
        id = rng.choice([600, 601, 602, 603, clog2.MPI_SEND, clog2.MPI_SEND + 1, 5000, None])
        records.append(clog2.event(time, id, **where) if id else clog2.send(time, 64, **where))
    return clog2.local(job, rank, ranks, records)


def test_recorded_jobs_make_the_run_that_one_daemon_would(site, other_site, nodes):
    for name, ranks in RECORDED.items():
        for rank in range(ranks):
            data = (TRACES / f"kept_{name}_r{rank}.local").read_bytes()
            params = {"task": name, "ranks": ranks, **({"id": "1"} if "v2" in name else {})}
            params |= {"rank": rank} if "v2" in name else {}
            done = other_site.stream(data, **params)
            assert nodes[rank % 2].stream(data, **params)["missing_ranks"] > 0
        apply(site, own_events(nodes[1]) + own_events(nodes[0]))
        assert same_run(site, other_site, name)
        assert site.call("observe", task=name, id=done["id"], duration_s=1)["duplicate"]


def test_random_jobs_come_together_in_any_order_with_ranks_twice(site, other_site, nodes, rng):
    for job in range(25):
        ranks = rng.randint(3, 6)
        for rank in rng.sample(range(ranks), ranks):
            data = random_rank_file(rng, job, rank, ranks)
            other_site.stream(data, task=f"t{job}")
            for node in nodes[rank : rank + 1] or rng.sample(nodes, rng.randint(1, 2)):
                node.stream(data, task=f"t{job}")

    events = own_events(nodes[0]) + own_events(nodes[1])
    assert {event["kind"] for event in events} == {"job.part"}
    rng.shuffle(events)
    for number, interruption in enumerate([site.restart, site.retire_all, site.crash_and_restart]):
        apply(site, events[number::3])
        interruption()
    assert apply(site, events) == 0 and site.call("status")["runs"] == 25
    for job in range(25):
        assert same_run(site, other_site, f"t{job}")


def test_ranks_that_stream_together_share_an_event_even_if_the_last_breaks_off(site, nodes):
    with contextlib.ExitStack() as stack:
        streams = [stack.enter_context(nodes[0].connect()) for _ in range(4)]
        for rank, stream in enumerate(streams):
            data = rank_file(rank, 4)
            data = data if rank < 3 else data[:1200]
            stream.send(request("trace.stream", {"task": "t", "node": "n1"}), data)
            assert stream.receive()["result"] == {"ready": True}
        for stream in streams:
            stream.end()
            stream.receive()

    (part,) = wait_until(lambda: own_events(nodes[0]))
    assert [rank[0] for rank in part["body"]["part"]["ranks"]] == [0, 1, 2]
    nodes[1].stream(rank_file(3, 4), task="t", node="n2")
    apply(site, [*own_events(nodes[1]), part])
    assert [node["name"] for node in site.call("node.list")["nodes"]] == ["n1"]
    assert learned(site)["0 solve threads"] == 4
    # A record that adds nothing is not logged, so the run has these.
    site.call("observe", task="t", id=part["body"]["id"], duration_s=1, cores=4, node_count=2)
    assert own_events(site) == []


def test_only_a_daemon_with_a_relay_logs_parts_and_then_those_that_waited_too(site, other_site):
    assert site.stream(rank_file(0), task="t")["missing_ranks"] == 1
    assert site.call("status")["events"] == 0
    report(site)
    apply(other_site, own_events(site))

    report(other_site)
    other_site.crash_and_restart()
    done = other_site.stream(rank_file(1), task="t")
    assert done["recorded"] and "missing_ranks" not in done
    exchange(site, other_site)
    assert same_run(site, other_site) and site.call("status")["runs"] == 1
    assert site.stream(rank_file(0), task="t")["duplicate"] and len(own_events(site)) == 1


def test_many_waiting_ranks_go_in_a_few_events(site, other_site):
    for rank in range(800):
        site.stream(rank_file(rank, 801), task="t")
    report(site)
    assert apply(other_site, own_events(site)) == 2
    report(other_site)
    for daemon in site, other_site:
        assert daemon.stream(rank_file(800, 801), task="t")["recorded"]
    assert same_run(site, other_site)


def test_a_job_that_is_whole_on_one_node_is_one_run_too(site, nodes):
    for rank in 0, 1:
        nodes[0].stream(rank_file(rank), task="t")
    apply(site, own_events(nodes[0])[::-1])
    assert same_run(site, nodes[0]) and site.call("status")["runs"] == 1


@pytest.mark.parametrize("untrusted_rank", [0, 1])
def test_a_job_is_trusted_only_if_all_its_parts_were(site, nodes, untrusted_rank):
    for rank, node in enumerate(nodes):
        rights = {"as_user": "ann"} if rank == untrusted_rank else {"user": "bob"}
        node.stream(rank_file(rank), task="ann/t", node="new", **rights)
        apply(site, own_events(node))
    assert site.call("status")["runs"] == 1 and site.call("status")["nodes"] == 0
    assert site.call("query", task="x", user="ann")["basis"] == "similar"
    assert site.call("query", task="x", user="bob")["basis"] == "none"


@pytest.mark.parametrize("record_comes", [0, 1, 2])
def test_a_wrappers_record_and_the_parts_make_one_run(site, other_site, nodes, record_comes):
    record = {"task": "t", "id": "7", "duration_s": 10, "peak_memory_bytes": 1e6}
    for rank, node in enumerate(nodes):
        for daemon in node, other_site:
            daemon.stream(rank_file(rank), task="t", id="7", wrapped=True)
    for daemon in nodes[0], other_site:
        daemon.call("job.end", **record)

    part, observed = own_events(nodes[0])
    events = [part, *own_events(nodes[1])]
    events.insert(record_comes, observed)
    apply(site, events[:2])
    assert site.call("status")["runs"] == (record_comes < 2)
    site.retire_all()
    site.crash_and_restart()
    apply(site, events)
    assert same_run(site, other_site) and learned(site)["duration_s"] == 10


@needs("mpich")
def test_a_real_program_on_two_nodes_is_one_run(site, nodes):
    program = command("control names")
    elsewhere = ["env", f"PROFD_TRACE_SOCKET={nodes[1].socket}", *program]
    launch = [*mpiexec(1), *program, ":", "-n", 1, *elsewhere]
    record = Wrapper(nodes[0]).record("--mpi", "--regions", *launch)

    wait_until(lambda: apply(site, own_events(nodes[1])))
    wait_until(lambda: len(own_events(nodes[0])) == 2)
    apply(site, own_events(nodes[0]))
    phases = {phase["name"]: phase for phase in site.call("task.get", task="t")["phases"]}
    assert site.call("status")["runs"] == 1 and "step 0" in phases
    total_s = sum(phase["duration_s"]["average"] for phase in phases.values())
    assert total_s == pytest.approx(record["duration_s"])


def test_a_job_that_nodes_read_differently_has_its_time_and_no_phases(site, nodes):
    marks = [clog2.event(1, 601, rank=1), clog2.event(5, 700, rank=1)]
    nodes[0].stream(clog2.local(1, 0, 2, [clog2.define(0, 601, 700, b"odd")]), task="t")
    nodes[1].stream(clog2.local(1, 1, 2, marks), task="t")
    apply(site, own_events(nodes[0]) + own_events(nodes[1]))
    (phase,) = site.call("task.get", task="t")["phases"]
    assert (phase["name"], phase["duration_s"]["average"]) == ("run", 5)


def test_a_forgotten_job_stays_out_and_can_be_sent_again(site, nodes):
    def send():
        for rank, node in enumerate(nodes):
            node.stream(rank_file(rank), task="t")
        return own_events(nodes[0]) + own_events(nodes[1])

    first = send()
    apply(site, first)
    site.call("task.forget", task="t")
    apply(nodes[0], own_events(site) + first)
    assert nodes[0].call("status")["runs"] == 0
    site.restart()
    apply(site, send())
    assert site.call("status")["runs"] == 1


def test_jobs_that_never_complete_give_way_to_their_owners_later_ones(site, nodes):
    def part(seq, task, id, rank, states=()):
        (event,) = own_events(nodes[rank])
        summary = {**event["body"]["part"], "states": event["body"]["part"]["states"] + [*states]}
        return {**event, "seq": seq, "body": {"task": task, "id": id, "part": summary}}

    for rank, node in enumerate(nodes):
        node.stream(rank_file(rank), task="t")
    bulk = [[1000 + 2 * n, 1001 + 2 * n, "user", True, "x" * 4000] for n in range(200)]
    apply(site, [part(1, "bob/t", "oldest", 0)])
    for number in range(42):
        apply(site, [part(2 + number, "ann/t", str(number), 0, bulk)])
    ends = [("bob/t", "oldest"), ("ann/t", "0"), ("ann/t", "41")]
    apply(site, [part(seq + 1, task, id, 1) for seq, (task, id) in enumerate(ends)])
    assert [task["runs"] for task in site.call("task.list")["tasks"]] == [1, 1]
    assert site.refusal("run.forget", task="ann/t", id="0")["code"] == -32001


@pytest.mark.parametrize(
    "change, complaint",
    [
        ({"ranks": []}, "ranks is required"),
        ({"ranks": [[-1, 0, 1, 1, []]]}, "ranks[0]"),
        ({"ranks": [[0, 2, 1, 1, []]]}, "ranks[0]"),
        ({"ranks": [[0, 0, 1, 1, [[99, 1, 0, 0, 0, 1, 0]]]]}, "ranks[0]"),
        ({"states": [[1, 2, "odd", True, ""]]}, "states[0]"),
        ({"steps": [1]}, "steps"),
        ({"job_ranks": None}, "job_ranks"),
    ],
)
def test_a_bad_part_is_refused(site, change, complaint):
    report(site)
    site.stream(rank_file(0), task="t")
    (event,) = own_events(site)
    event["body"]["part"] |= change
    assert complaint in site.refusal("events.apply", **{**event, "origin": "o"})["message"]


def test_a_part_that_is_sent_again_does_not_revive_a_forgotten_job(site, other_site, nodes):
    for rank, node in enumerate(nodes):
        node.stream(rank_file(rank), task="t")
    first, second = own_events(nodes[0]), own_events(nodes[1])
    apply(site, first + second)
    site.call("task.forget", task="t")
    nodes[1].stream(rank_file(1), task="t")
    again = own_events(nodes[1])[len(second) :]
    again[0]["body"]["stamp"] = own_events(site)[0]["body"]["stamp"] + 1

    apply(site, again)
    apply(other_site, again + first + second + own_events(site))
    assert site.call("status")["runs"] == other_site.call("status")["runs"] == 0
