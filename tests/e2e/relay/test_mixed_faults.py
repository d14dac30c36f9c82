"""Kills, restores, copies and clock jumps in a seeded order. Afterwards each replica must have
every acknowledged run that a surviving store or the stream holds, once. ./dev faults runs more."""

import base64
import collections
import itertools
import json
import os
import shutil
import time

from brokers import Cluster, needs_nats
from clocks import YEAR_S, Clock
from harness import PATIENCE_S, PLAIN_BUILD, request

FAULTS = int(os.environ.get("PROFD_FAULTS", 120))
# Each round has a new cluster, so that the stores stay small.
FAULTS_PER_ROUND = min(100, FAULTS // 2)
REPLICAS, NODES = 3, 2
SHIFTS_S = [0, 0, 0, -5, 5, -3600, 3600, -YEAR_S, YEAR_S]

pytestmark = needs_nats

# A backup or an image, and the acknowledged runs that it must hold.
Copy = collections.namedtuple("Copy", "path is_replica runs")


def ids_in(events):
    return {event["body"]["id"] for event in events if event.get("kind") == "observe"}


class Machine:
    def __init__(self, cluster, is_replica):
        self.is_replica = is_replica
        self.member = cluster.add(*([] if is_replica else ["--publish-only"]), build=PLAIN_BUILD)
        self.runs = set()
        self.clock = Clock(self.member.socket.parent)
        self.boot()

    def halt(self):
        self.member.kill()
        self.member.relay.kill()

    def start_daemon(self):
        self.member.start(env=self.clock.environment)

    def boot(self):
        self.halt()
        self.start_daemon()
        self.member.relay.start()

    def boot_from(self, copy):
        self.halt()
        shutil.rmtree(self.member.state)
        shutil.copytree(copy.path, self.member.state)
        self.runs = set(copy.runs)
        self.boot()


class Round:
    def __init__(self, cluster, rng, spares_broker):
        self.cluster, self.rng, self.spares_broker = cluster.start(), rng, spares_broker
        self.machines = [Machine(cluster, n < REPLICAS) for n in range(REPLICAS + NODES)]
        self.numbers, self.sent, self.copies = itertools.count(), set(), []
        self.faults = {
            self.kill_daemon: 4,
            self.kill_relay: 2,
            self.restore: 4,
            self.copy_another: 2,
            self.wipe_store: 1,
            self.jump_clock: 3,
        }
        if not spares_broker:
            self.faults |= {self.kill_broker: 1, self.wipe_broker: 0.5}

    def write(self, machine, interruption=None):
        ids = [f"run{next(self.numbers)}" for _ in range(self.rng.randint(1, 8))]
        runs = [{"task": self.rng.choice("tuv"), "id": id, "duration_s": 60} for id in ids]
        self.sent.update(ids)
        with machine.member.connect() as connection:
            connection.send(*(request("observe", run) for run in runs))
            if interruption:
                time.sleep(self.rng.uniform(0, 0.001))
                interruption()
            try:
                for id in ids:
                    assert connection.receive()["result"]["id"] == id
                    machine.runs.add(id)
            except (ConnectionError, TypeError, ValueError):
                assert interruption

    def take_copy(self, machine):
        path = self.cluster.directory / f"copy{next(self.numbers)}"
        if self.rng.random() < 0.5:
            path.mkdir()
            machine.member.ctl("backup", path / "events.db")
        else:
            self.rng.choice([machine.member.kill, machine.member.stop])()
            shutil.copytree(machine.member.state, path)
            machine.boot()
        self.copies.append(Copy(path, machine.is_replica, set(machine.runs)))
        return self.copies[-1]

    def kill_daemon(self, machine):
        self.write(machine, machine.member.kill)
        self.rng.choice([machine.start_daemon, machine.boot])()

    def kill_relay(self, machine):
        self.write(machine, machine.member.relay.kill)
        if self.rng.random() < 0.7:
            machine.member.relay.start()

    def restore(self, machine):
        copies = [copy for copy in self.copies if copy.is_replica == machine.is_replica]
        machine.boot_from(self.rng.choice(copies))

    def copy_another(self, machine):
        peers = [m for m in self.machines if m.is_replica == machine.is_replica]
        peers.remove(machine)
        machine.boot_from(self.take_copy(self.rng.choice(peers)))

    def wipe_store(self, machine):
        (empty := self.cluster.directory / "empty").mkdir(exist_ok=True)
        machine.boot_from(Copy(empty, machine.is_replica, set()))

    def jump_clock(self, machine):
        machine.clock.shift(self.rng.choice(SHIFTS_S))

    def kill_broker(self, machine):
        self.write(machine, self.cluster.kill)
        self.cluster.start()

    def wipe_broker(self, _):
        self.cluster.stream()
        self.cluster.wipe()

    def suffer(self, count):
        for machine in self.machines:
            self.write(machine)
            self.take_copy(machine)
        faults = self.rng.choices(list(self.faults), self.faults.values(), k=count)
        for fault in faults:
            fault(self.rng.choice(self.machines))
            for machine in self.rng.sample(self.machines, 2):
                self.write(machine)
        return [fault.__name__ for fault in faults]

    def runs_in_stream(self):
        state, runs = self.cluster.stream()["state"], set()
        with self.cluster.client() as client:
            for seq in range(max(state["first_seq"], 1), state["last_seq"] + 1):
                found = client.ask("$JS.API.STREAM.MSG.GET.profd", b'{"seq":%d}' % seq)
                text = base64.b64decode(found.get("message", {}).get("data", ""))
                runs |= ids_in(map(json.loads, text.splitlines()))
        return runs

    def check(self):
        """Returns how many runs were due."""
        due = self.runs_in_stream()
        for machine in self.machines:
            held = ids_in(machine.member.events())
            assert machine.runs <= held
            due |= held

        for machine in self.machines:
            machine.clock.shift(0)
            relay = machine.member.relay
            # Only a replica can send on what a lost stream had of a store that is lost too.
            if machine.is_replica and not self.spares_broker:
                relay.kill()
                relay.start("--resync")
            elif not relay.process:
                relay.start()

        deadline = time.monotonic() + PATIENCE_S
        for member in (machine.member for machine in self.machines if machine.is_replica):
            while member.runs() < len(due) and time.monotonic() < deadline:
                time.sleep(0.05)
            events = member.events()
            assert ids_in(events) == due <= self.sent and member.runs() == len(due)
            assert len({(event["origin"], event["seq"]) for event in events}) == len(events)
            assert member.health()["skipped"] in (0, None)
        return len(due)


def test_every_surviving_run_ends_up_once_on_every_replica(directory, rng):
    counts, sent, due = collections.Counter(), 0, 0
    for number, done in enumerate(range(0, FAULTS, FAULTS_PER_ROUND)):
        (place := directory / str(number)).mkdir()
        with Cluster(place) as cluster:
            round = Round(cluster, rng, spares_broker=number % 2 == 0)
            counts.update(round.suffer(min(FAULTS_PER_ROUND, FAULTS - done)))
            due += round.check()
            sent += len(round.sent)
            for member in cluster.members:
                member.relay.stop()
                member.relay.log.unlink()
        shutil.rmtree(place)
    print(f"\n{counts.total()} faults: {dict(counts)}\n{due} of {sent} runs survived, and arrived")
