"""Talking to a daemon as an ordinary user, with a real uid."""

import os
import pwd

import pytest
from harness import Daemon

needs_root = pytest.mark.skipif(os.geteuid() != 0, reason="needs root, to connect as other users")

NOBODY = pwd.getpwnam("nobody").pw_uid
# A uid with no name is known by its number.
STRANGER = 54321


class User(Daemon):
    """The same daemon, seen through connections that this uid made."""

    def __init__(self, daemon, uid):
        self.__dict__.update(daemon.__dict__, uid=uid)
        self.socket.parent.chmod(0o755)

    def connect(self):
        os.seteuid(self.uid)
        try:
            return super().connect()
        finally:
            os.seteuid(0)


def configure(daemon, settings):
    path = daemon.socket.parent / "profd.conf"
    path.write_text(settings)
    daemon.stop()
    daemon.command += ["--config", path]
    daemon.start()
