import pytest
from support.interfaces import INTERFACES


@pytest.fixture(params=INTERFACES, ids=lambda kind: kind.__name__)
def way(request, location, endpoint, serve):
    """Each interface, on each store."""
    return request.param(location, serve)
