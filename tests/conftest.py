import os

import pytest
from hypothesis import settings

from edgerec.simulation.simulate import FAMILY, simulate
from tests.support.brokers import Client, any_broker
from tests.support.helpers import ok, write_csv

# Tests run side by side, where torch's further threads would only spin.
os.environ.setdefault("OMP_NUM_THREADS", "1")
settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=40, database=None)
settings.load_profile("seeded")


@pytest.fixture
def port():
    with any_broker() as port:
        yield port


@pytest.fixture
def client(port):
    with Client(port) as client:
        yield client


@pytest.fixture(scope="session")
def events():
    return simulate(1003, 5, FAMILY)


@pytest.fixture(scope="session")
def home_csv(events, tmp_path_factory):
    return write_csv(tmp_path_factory.mktemp("history") / "home.csv", events)


@pytest.fixture(scope="session", params=["habit", "smartsense", "pointer"])
def checkpoint(request, home_csv, tmp_path_factory):
    path = tmp_path_factory.mktemp("model") / f"{request.param}.pt"
    ok("train", home_csv, "--out", path, "--model", request.param, "--timezone", "UTC")
    return path


@pytest.fixture(scope="session")
def model_file(checkpoint):
    path = checkpoint.with_suffix(".onnx")
    ok("export", checkpoint, "--out", path)
    return path
