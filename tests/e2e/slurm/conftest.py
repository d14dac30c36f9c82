import pytest
from hook import Hook, stand_in


@pytest.fixture
def server(directory):
    with stand_in(directory / "stand-in") as server:
        yield server


@pytest.fixture
def hook(directory, server):
    with Hook(directory, server.server_address) as hook:
        yield hook
