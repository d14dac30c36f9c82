"""TLS and credentials, and the servers' settings as docs/guides/several-machines.md gives them."""

import base64
import binascii
import json
import os
import subprocess

import pytest
from brokers import Cluster, needs_nats
from guide import GuideCluster, make_certificates

pytestmark = needs_nats


@pytest.fixture
def keys(directory):
    return make_certificates(directory / "keys")


def file_with(directory, secret):
    (path := directory / f"secret{len(list(directory.iterdir()))}").write_text(secret + "\n")
    return path


def name_hosts(cluster, scheme="tls"):
    cluster.urls = cluster.urls.replace("nats://127.0.0.1", f"{scheme}://localhost")


def tls_settings(keys, host="localhost", more=""):
    files = f'cert_file: "{keys}/{host}.pem", key_file: "{keys}/{host}.key"'
    return f"tls {{ {files}, timeout: 10\n{more} }}"


def expect_to_publish(member):
    member.observe()
    member.wait_until_published()


def test_the_guides_servers_carry_events_and_keep_compute_nodes_from_reading(directory):
    with GuideCluster(directory, n_servers=3) as cluster:
        cluster.start()
        primary, node = cluster.join_as("replica"), cluster.join_node("n1")
        # Enough for flow control, which needs a permission of its own.
        node.observe(200, phases=[{"name": f"{n:0200}", "duration_s": 1} for n in range(60)])
        primary.observe()
        primary.wait_for_runs(201)
        backup, misconfigured = cluster.join_as("replica"), cluster.join_as("n2")
        backup.wait_for_runs(201)
        misconfigured.relay.wait_to_say("Permissions Violation")
        assert misconfigured.runs() == 0
        assert not [m for m in (primary, backup) if "Violation" in m.relay.said()]
        assert not [m for m in cluster.members if cluster.password("n2") in m.relay.said()]


def test_a_server_must_offer_tls_and_prove_its_name(directory, keys):
    with Cluster(directory) as cluster:
        name_hosts(cluster.start())
        trusting = cluster.join("--ca", keys / "ca.pem")
        cluster.join().relay.wait_to_say("TLS")
        other = cluster.join("--ca", make_certificates(directory / "others") / "ca.pem")

        cluster.kill()
        cluster.configure(tls_settings(keys, "stranger"))
        cluster.start()
        trusting.relay.wait_to_say("ostname mismatch")

        cluster.kill()
        cluster.configure(tls_settings(keys))
        cluster.start()
        expect_to_publish(trusting)
        other.relay.wait_to_say("cannot connect to NATS: SSL")
        assert [member for member in cluster.members if "relaying" in member.relay.said()] == [
            trusting
        ]


def test_a_client_certificate_is_shown(directory, keys):
    verify = f'ca_file: "{keys}/ca.pem", verify: true'
    with Cluster(directory, settings=tls_settings(keys, more=verify)) as cluster:
        name_hosts(cluster.start(), "nats")
        ca = "--ca", keys / "ca.pem"
        cluster.join(*ca).relay.wait_to_say("cannot connect to NATS")
        identity = "--cert", keys / "stranger.pem", "--key", keys / "stranger.key"
        expect_to_publish(cluster.join(*ca, *identity))


def test_a_token_is_read_again_for_each_try_and_no_secret_is_logged(directory):
    with Cluster(directory, settings="authorization { token: hunter2, timeout: 10 }") as cluster:
        token = file_with(directory, "hunter1")
        member = cluster.start().join("--token-file", token)
        member.relay.wait_to_say("Authorization Violation")
        token.write_text("hunter2\r\n")
        expect_to_publish(member)

        cluster.urls = cluster.urls.replace("://", "://hunter2@")
        expect_to_publish(cluster.join())
        assert not [member for member in cluster.members if "hunter" in member.relay.said()]


class Nkey:
    """An Ed25519 key as NATS writes it, whose first letter tells its role."""

    def __init__(self, directory, role):
        secret, prefix = os.urandom(32), (ord(role) - ord("A")) << 3
        self.path = directory / secret[:8].hex()
        self.path.write_bytes(bytes.fromhex("302e020100300506032b657004220420") + secret)
        public = self.openssl(
            "pkey", "-inform", "DER", "-in", self.path, "-pubout", "-outform", "DER"
        )
        self.public = self.spell(bytes([prefix]) + public[-32:])
        self.seed = self.spell(bytes([18 << 3 | prefix >> 5, (prefix & 31) << 3]) + secret)

    @staticmethod
    def openssl(*arguments):
        return subprocess.check_output(["openssl", *arguments])

    @staticmethod
    def spell(raw):
        checksum = binascii.crc_hqx(raw, 0).to_bytes(2, "little")
        return base64.b32encode(raw + checksum).decode().rstrip("=")

    def issue(self, subject, type, **grants):
        def encode(raw):
            return base64.urlsafe_b64encode(raw).decode().rstrip("=")

        nats = {"type": type, "version": 2, **grants}
        claims = {"iss": self.public, "sub": subject.public, "iat": 1, "nats": nats}
        parts = {"typ": "JWT", "alg": "ed25519-nkey"}, claims
        text = ".".join(encode(json.dumps(part).encode()) for part in parts)
        (signed := self.path.with_suffix(".in")).write_text(text)
        key = "-keyform", "DER", "-inkey", self.path
        return f"{text}.{encode(self.openssl('pkeyutl', '-sign', '-rawin', *key, '-in', signed))}"


def test_a_credentials_file_logs_in(directory):
    operator, system, account, user = (Nkey(directory, role) for role in "OAAU")
    unlimited = dict.fromkeys(["subs", "data", "payload"], -1)
    limits = {
        **unlimited,
        **dict.fromkeys(["conn", "disk_storage", "mem_storage", "streams", "consumer"], -1),
    }
    accounts = {
        system.public: operator.issue(system, "account"),
        account.public: operator.issue(account, "account", limits=limits),
    }
    settings = (
        f"operator: {operator.issue(operator, 'operator')}\nsystem_account: {system.public}\n"
    )
    settings += f"resolver: MEMORY\nresolver_preload: {json.dumps(accounts)}"
    parts = {"NATS USER JWT": account.issue(user, "user", **unlimited), "USER NKEY SEED": user.seed}
    creds = "\n".join(f"-----BEGIN {k}-----\n{v}\n------END {k}------\n" for k, v in parts.items())

    with Cluster(directory, settings=settings) as cluster:
        cluster.start().join().relay.wait_to_say("Authorization Violation")
        expect_to_publish(cluster.join("--creds", file_with(directory, creds)))
