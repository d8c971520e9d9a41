import pytest
from support.interfaces import INTERFACES, Python, Rest

WAYS = [(kind, "sqlite") for kind in INTERFACES] + [(Python, "postgres"), (Rest, "postgres")]


@pytest.fixture(params=WAYS, ids=lambda way: f"{way[0].__name__}-{way[1]}")
def way(request, path, endpoint, serve):
    """Each interface on SQLite, and on PostgreSQL one in this thread and one in a server's."""
    kind, store = request.param
    return kind(str(path) if store == "sqlite" else request.getfixturevalue("cluster").new_database(), serve)
