import os
import threading
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings
from support import postgres
from support.endpoint import FakeEndpoint

from heedful import Memory
from heedful.serve.app import listen, make_server
from heedful.serve.service import Settings

pytest.register_assert_rewrite("support.papers")
settings.register_profile(
    "seeded", derandomize=True, deadline=None, database=None, suppress_health_check=list(HealthCheck)
)
settings.load_profile("seeded")


@pytest.fixture(autouse=True)
def own_environment(monkeypatch, tmp_path):
    """No test can reach a developer's own store or endpoint."""
    own = ("OPENAI_", "ANTHROPIC_", "LANGSMITH_", "LANGCHAIN_", "HEEDFUL_TOKEN", "HEEDFUL_UPSTREAM")
    for name in [name for name in os.environ if name.startswith(own)]:
        monkeypatch.delenv(name)
    monkeypatch.setenv("HEEDFUL_STORE", str(tmp_path / "default.heed"))


@pytest.fixture(scope="session")
def cluster():
    with postgres.cluster() as running:
        yield running


@pytest.fixture
def path(tmp_path):
    (tmp_path / "store").mkdir()
    return tmp_path / "store" / "test.heed"


@pytest.fixture(params=["sqlite", "postgres"])
def location(request, path):
    return str(path) if request.param == "sqlite" else request.getfixturevalue("cluster").new_database()


@pytest.fixture
def endpoint(monkeypatch):
    with FakeEndpoint() as fake:
        monkeypatch.setenv("OPENAI_BASE_URL", fake.url)
        yield fake


@pytest.fixture
def memory(path):
    """With the real, default models."""
    with Memory(path) as opened:
        yield opened


@pytest.fixture
def steered(location, endpoint):
    """On each store, with a gate whose verdicts are known beforehand: see `FakeEndpoint`."""
    with Memory(location, gate="openai:words") as opened:
        yield opened


@pytest.fixture
def serve():
    """Starts real servers on loopback, and gives their addresses."""
    running = []

    def start(store, **options):
        chosen = Settings(str(store), **options)
        bound, server = listen(chosen, "127.0.0.1", 0), make_server(chosen)
        url = f"http://127.0.0.1:{bound.getsockname()[1]}"
        running.append((server, thread := threading.Thread(target=server.run, args=([bound],), daemon=True)))
        thread.start()
        return url

    yield start
    for server, _ in running:
        server.should_exit = True
    for _, thread in running:
        thread.join(10)


@pytest.fixture(scope="session")
def tiny_backbone(tmp_path_factory):
    from support import tiny  # It imports torch, which most tests have no need of.

    return tiny.backbone(tmp_path_factory.mktemp("llama"), "llama")


@pytest.fixture(scope="session")
def invented_data(tmp_path_factory):
    from support import tiny

    return tiny.data(tmp_path_factory.mktemp("data"))


@pytest.fixture
def data():
    if "HEEDFUL_DATA" not in os.environ:
        pytest.skip("Set HEEDFUL_DATA to the folder of data sets that docs/lab.md describes.")
    return Path(os.environ["HEEDFUL_DATA"])
