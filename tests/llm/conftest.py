import pytest

from tests.support.anthropic import AnthropicStandIn


@pytest.fixture
def api():
    with AnthropicStandIn() as standin:
        yield standin
