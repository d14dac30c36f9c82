"""Real NATS servers on loopback, and daemons that relays join through them."""

import contextlib
import itertools
import json
import os
import re
import shutil
import signal
import socket
import subprocess
import threading
from pathlib import Path

import pytest
from harness import BUILD, PATIENCE_S, PLAIN_BUILD, request, wait_until
from operating import Site

RELAY = BUILD / "client" / "profd-relay"
NATS_SERVER = shutil.which("nats-server") or shutil.which("nats-server", path="/usr/sbin")
needs_nats = pytest.mark.skipif(
    not NATS_SERVER or not RELAY.exists(), reason="needs nats-server and profd-relay"
)


class NatsClient:
    """As much of the protocol as it takes to publish and to ask."""

    def __init__(self, port, tls=None, inbox="_INBOX", **login):
        self.socket = socket.create_connection(("127.0.0.1", port), PATIENCE_S)
        self.socket.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, True)
        self.inbox = f"{inbox}.test{self.socket.getsockname()[1]}"
        with self.socket.makefile("rb") as greeting:
            greeting.readline()
        if tls:
            self.socket = tls.wrap_socket(self.socket, server_hostname="localhost")
        self.lines = self.socket.makefile("rb")
        options = {"verbose": False, "headers": True, "no_responders": True, **login}
        self.socket.sendall(f"CONNECT {json.dumps(options)}\r\n".encode())
        self.subscribe(self.inbox)

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.lines.close()
        self.socket.close()

    def subscribe(self, subject):
        self.socket.sendall(f"SUB {subject} {subject}\r\n".encode())

    def publish(self, subject, text, reply=""):
        self.socket.sendall(f"PUB {subject} {reply} {len(text)}\r\n".encode() + text + b"\r\n")

    def receive(self):
        """The next message's JSON, or None if it is only a status."""
        while line := self.lines.readline():
            if line.startswith(b"PING"):
                self.socket.sendall(b"PONG\r\n")
            elif line.startswith(b"-ERR"):
                raise PermissionError(line.decode())
            elif line.startswith((b"MSG", b"HMSG")):
                text = self.lines.read(int(line.split()[-1]) + 2)
                return json.loads(text) if line.startswith(b"MSG") else None
        raise ConnectionResetError

    def ask(self, subject, text=b""):
        self.publish(subject, text, self.inbox)
        return self.receive()


class Server:
    def __init__(self, directory, name):
        self.name = name
        self.data = directory / name
        self.config = directory / f"{name}.conf"
        self.log = directory / f"{name}.log"
        self.process = None
        # Bound but not listening, these keep the ports for a server that is down.
        self.reservations = socket.socket(), socket.socket()
        for reservation in self.reservations:
            reservation.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, True)
            reservation.bind(("127.0.0.1", 0))
        self.port, self.route_port = (r.getsockname()[1] for r in self.reservations)

    def start(self):
        with open(self.log, "ab") as log:
            self.process = subprocess.Popen([NATS_SERVER, "-c", self.config], stderr=log)
        wait_until(self._listens)

    def _listens(self):
        assert self.process.poll() is None, self.log.read_text()
        with socket.socket() as probe:
            return probe.connect_ex(("127.0.0.1", self.port)) == 0

    def is_up(self):
        return self.process and self.process.poll() is None

    def kill(self):
        if self.process:
            self.process.kill()
            self.process.wait()

    def stop(self):
        self.process.terminate()
        self.process.wait(PATIENCE_S)


class Relay:
    def __init__(self, directory, arguments, build=BUILD):
        self.command = [build / "client" / "profd-relay", *arguments]
        self.log = directory / "relay.log"
        self.process = None

    def start(self, *more, **options):
        with open(self.log, "ab") as log:
            self.process = subprocess.Popen([*self.command, *more], stderr=log, **options)

    def kill(self):
        if self.process:
            self.process.kill()
            self.process.wait()
        self.process = None

    def stop(self):
        if self.process:
            wait_until(self._catches_sigterm)
            self.process.terminate()
            assert self.process.wait(PATIENCE_S) == 0, self.said()
            # A relay that is slow to stop exits with 0, even in the midst of a report.
            assert not re.search(r"ERROR: \w+Sanitizer|runtime error", self.said()), self.said()
        self.process = None

    def _catches_sigterm(self):
        assert self.process.poll() is None, self.said()
        status = Path(f"/proc/{self.process.pid}/status").read_text()
        return int(status.split("SigCgt:")[1].split()[0], 16) >> (signal.SIGTERM - 1) & 1

    def said(self):
        return self.log.read_text() if self.log.exists() else ""

    def wait_to_say(self, text):
        wait_until(lambda: text in self.said())


class Member(Site):
    """A daemon with its relay."""

    def __init__(self, directory, arguments, build=BUILD):
        super().__init__(directory, build)
        self.relay = Relay(directory, ["--socket", self.socket, *arguments], build)
        self.name = directory.name

    def wipe(self):
        self.kill()
        shutil.rmtree(self.state)
        self.start()

    def origin(self):
        return self.call("relay.get", limit=1)["origin"]

    def health(self):
        return self.call("status")["relay"] or {}

    def position(self):
        return self.call("relay.get")["position"]

    def runs(self):
        return self.call("status")["runs"]

    def observe(self, count=1, task="t", **fields):
        with self.connect() as connection:
            for left in range(count, 0, -1000):
                run = request("observe", {"task": task, "duration_s": 60, **fields})
                connection.send(*[run] * min(left, 1000))
                assert all("result" in connection.receive() for _ in range(min(left, 1000)))

    def events(self):
        pages = [self.call("events")]
        while pages[-1]["next"] is not None:
            pages.append(self.call("events", after=pages[-1]["next"]))
        return [event for page in pages for event in page["events"]]

    def wait_for_runs(self, count):
        wait_until(lambda: self.runs() >= count)
        assert self.runs() == count

    def wait_until_published(self):
        wait_until(lambda: self.health().get("connected") and self.health()["unpublished"] == 0)


class Cluster:
    """Servers, which are not started yet, and the members that join them."""

    def __init__(self, directory, n_servers=1, settings=""):
        self.directory = directory
        self.servers = [Server(directory, f"nats{n}") for n in range(n_servers)]
        self.urls = ",".join(f"nats://127.0.0.1:{server.port}" for server in self.servers)
        self.members = []
        self.configure(settings)

    def configure(self, settings):
        routes = [f"nats://127.0.0.1:{server.route_port}" for server in self.servers]
        for server in self.servers:
            text = f"server_name: {server.name}\nlisten: 127.0.0.1:{server.port}\n"
            text += f'jetstream {{ store_dir: "{server.data}" }}\n{settings}\n'
            if len(routes) > 1:
                text += f"cluster {{ name: test, listen: 127.0.0.1:{server.route_port}, "
                text += f"routes: {json.dumps(routes)} }}\n"
            server.config.write_text(text)

    def __enter__(self):
        return self

    def __exit__(self, *_):
        with contextlib.ExitStack() as endings:
            for server in self.servers:
                endings.callback(server.kill)
                for reservation in server.reservations:
                    endings.callback(reservation.close)
            for member in self.members:
                # pytest shows this if the test has failed.
                if "PYTEST_CURRENT_TEST" in os.environ and member.relay.said():
                    print(f"{member.relay.log}:\n{member.relay.said()}")
                endings.callback(member.kill)
                endings.callback(member.relay.kill)
            # A clean exit is also where the sanitizers report leaks.
            for member in self.members:
                member.relay.stop()

    def start(self):
        for server in self.servers:
            server.start()
        return self

    def kill(self):
        for server in self.servers:
            server.kill()

    def wipe(self):
        self.kill()
        for server in self.servers:
            shutil.rmtree(server.data)
        self.start()

    def add(self, *arguments, build=BUILD):
        """A member whose relay is not started yet."""
        directory = self.directory / f"member{len(self.members)}"
        is_released = build not in (BUILD, PLAIN_BUILD)
        if "--publish-only" in arguments and "--node" not in arguments and not is_released:
            arguments += "--node", directory.name
        self.members.append(Member(directory, ["--nats", self.urls, *arguments], build))
        return self.members[-1].start()

    def join(self, *arguments):
        member = self.add(*arguments)
        member.relay.start()
        return member

    def client(self):
        return NatsClient(next(server.port for server in self.servers if server.is_up()))

    def ask(self, subject, text=b""):
        """Until JetStream says yes. While it elects a leader, it may say nothing at all."""

        def attempt():
            with self.client() as client, contextlib.suppress(TimeoutError):
                client.socket.settimeout(2)
                answer = client.ask(subject, text)
                return answer if answer and "error" not in answer else None

        return wait_until(attempt)

    def stream(self, name="profd"):
        return self.ask(f"$JS.API.STREAM.INFO.{name}")

    def inject(self, text, sender="test"):
        self.stream()
        with self.client() as client:
            return client.ask(f"profd.events.{sender}", text)["seq"]

    def stream_leader(self):
        name = wait_until(lambda: self.stream()["cluster"].get("leader"))
        return next(server for server in self.servers if server.name == name)


class Writer(threading.Thread):
    """Records runs without end, sends each until it is acknowledged, and asks about them."""

    def __init__(self, member):
        super().__init__(daemon=True)
        self.member = member
        self.acknowledged = []
        self.unanswered = 0
        self.may_write, self.must_end = threading.Event(), threading.Event()
        self.writing = threading.Lock()
        self.may_write.set()
        self.start()

    def run(self):
        for number in itertools.count():
            run = {"task": "t", "id": f"{self.member.socket.parent.name}-{number}"}
            while not self.attempt(run):
                if self.must_end.wait(0.02):
                    return
            if self.must_end.wait(0.02):
                return

    def attempt(self, run):
        with self.writing:
            try:
                self.member.call("query", task="t")
                if not self.may_write.is_set():
                    return False
                self.member.call("observe", duration_s=60, **run)
            except (OSError, TypeError):
                self.unanswered += 1
                return False
            self.acknowledged.append(run["id"])
            return True

    def write_some(self):
        self.may_write.set()
        enough = len(self.acknowledged) + 5
        wait_until(lambda: len(self.acknowledged) >= enough)

    def pause(self):
        with self.writing:
            self.may_write.clear()

    def end(self):
        self.must_end.set()
        self.join()


def message(*events, **heading):
    return b"".join(
        (line if isinstance(line, bytes) else json.dumps(line).encode()) + b"\n"
        for line in ({"format": 1, **heading}, *events)
    )


def event(seq, origin="elsewhere", **changes):
    body = {"task": "t", "id": f"{origin}-{seq}", "duration_s": 60}
    envelope = {"origin": origin, "seq": seq, "at": 1.7e9, "user": "root", "trusted": True}
    return {**envelope, "kind": "observe", "body": body, **changes}
