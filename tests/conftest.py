import gc
import os
from importlib.util import find_spec

import pytest
from hypothesis import settings

pytest_plugins = ["tests.support.dafny", "tests.support.tiers"]
if find_spec("dbos"):
    pytest_plugins += ["tests.support.hub", "tests.support.postgres", "tests.support.wheel"]
else:
    collect_ignore = ["demo", "github", "service", "stories", "test_shipping.py", "test_upgrade.py"]

gc.set_threshold(100_000)  # as the command line does

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")

# No test, and no command that a test starts, may meet real credentials or a real service.
for name in list(os.environ):
    if (
        name.startswith(("ANTHROPIC_", "LEMMABOT_", "GITHUB_", "AWS_", "CLOUD", "GOOGLE_"))
        and name != "LEMMABOT_DAFNY"
    ):
        del os.environ[name]


@pytest.fixture
def api(monkeypatch):
    """It is asked only after the tactics, and trimming has time, so no test is timed."""
    from tests.support.anthropic import AnthropicStandIn

    monkeypatch.setattr("lemmabot.synthesis.planner.HEAD_START", None)
    monkeypatch.setattr("lemmabot.synthesis.planner.TRIMMING_SECONDS_A_FILE", 300)
    monkeypatch.setattr("lemmabot.synthesis.model.retry_loop.PRUNING_SECONDS", 300)
    with AnthropicStandIn() as stand_in:
        yield stand_in
