import pytest
from fake_endpoint import FakeEndpoint


@pytest.fixture
def endpoint():
    with FakeEndpoint() as server:
        yield server
