"""NATS servers that are set up by the commands and files of docs/guides/several-machines.md."""

import re
import signal
import ssl
import subprocess

from brokers import Cluster, NatsClient
from harness import BUILD, ROOT, wait_until

NODES = ["n1", "n2", "n3"]


def from_the_guide(start):
    guide = (ROOT / "docs/guides/several-machines.md").read_text()
    blocks = re.findall(r"^```\w+\n(.*?)^```", guide, re.M | re.S)
    (block,) = (block for block in blocks if block.startswith(start))
    return block


def run_in(directory, commands):
    subprocess.run(["sh", "-ec", commands], cwd=directory, check=True, capture_output=True)


def make_certificates(directory):
    directory.mkdir()
    run_in(directory, from_the_guide("openssl").replace("nats1 nats2 nats3", "localhost stranger"))
    return directory


class GuideCluster(Cluster):
    def __init__(self, directory, n_servers=1):
        super().__init__(directory, n_servers)
        self.keys = make_certificates(directory / "nats")
        self.users = self.keys / "users.conf"
        (self.keys / "nodes").write_text("\n".join(NODES))
        run_in(self.keys, from_the_guide("mkdir -p -m 700 passwords"))
        self.urls = self.urls.replace("nats://127.0.0.1", "tls://localhost")
        for server in self.servers:
            server.config.write_text(self._settings(server))

    def _settings(self, server):
        text = from_the_guide("server_name").replace("name: nats1", f"name: {server.name}")
        if len(self.servers) == 1:
            text = re.sub(r"^cluster \{.*?^\}", "", text, flags=re.M | re.S)
        for n, peer in enumerate(self.servers, 1):
            text = text.replace(f"nats{n}:6222", f"localhost:{peer.route_port}")
        text = text.replace("0.0.0.0:4222", f"127.0.0.1:{server.port}")
        text = text.replace("0.0.0.0:6222", f"127.0.0.1:{server.route_port}")
        text = text.replace("nats/nats1", "nats/localhost").replace("/etc/nats", str(self.keys))
        return text.replace("/var/lib/nats", str(server.data))

    def reload_users(self, text):
        self.users.write_text(text)
        for server in self.servers:
            reloads = server.log.read_text().count("Reloaded server")
            server.process.send_signal(signal.SIGHUP)
            wait_until(lambda: server.log.read_text().count("Reloaded server") > reloads)

    def password(self, user):
        return (self.keys / "passwords" / user).read_text().strip()

    def login(self, user):
        password = self.keys / "passwords" / user
        return "--ca", self.keys / "ca.pem", "--user", user, "--password-file", password

    def join_as(self, user, *more, build=BUILD):
        member = self.add(*self.login(user), *more, build=build)
        member.relay.start()
        return member

    def join_node(self, name):
        return self.join_as(name, "--publish-only", "--node", name)

    def client_as(self, user):
        tls = ssl.create_default_context(cafile=self.keys / "ca.pem")
        inbox = "_INBOX.replica" if user == "replica" else f"_INBOX.node.{user}"
        login = {"user": user, "pass": self.password(user)}
        return NatsClient(self.servers[0].port, tls, inbox, **login)
