import pytest
from support.interfaces import GATE
from support.upstream import APIS, Completions, FakeUpstream

from heedful import Memory


@pytest.fixture
def upstream():
    with FakeUpstream() as fake:
        yield fake


@pytest.fixture
def owner(path, endpoint):
    with Memory(path, scope="ann", gate=GATE) as memory:
        text = "The gate code is 4471. The salary is 91,000. The stale code is 1234."
        memory.learn(text, "refuse salary; ignore stale", id="notes")
        yield memory


@pytest.fixture(params=APIS)
def api(request):
    return request.param


@pytest.fixture
def connect(serve, path, owner, upstream):
    """An official client of a new server, which has the upstream unless it is given None."""

    def connected(api=Completions, route="/v1/scopes/ann", **options):
        options = {"gate": GATE, "upstream": upstream.url, "upstream_key": "own-key"} | options
        url = serve(path, **options)
        client = api(url + route)
        client.url = url
        return client

    return connected
