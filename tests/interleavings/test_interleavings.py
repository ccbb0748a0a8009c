import pytest
from hypothesis import HealthCheck, Phase, settings
from hypothesis.stateful import run_state_machine_as_test

from tests.interleavings.machine import Interleavings, running_service


@pytest.mark.slow
@pytest.mark.long
def test_no_order_of_events_gives_a_false_green_or_loses_anything(tmp_path):
    short = settings(
        max_examples=4,
        stateful_step_count=14,
        phases=[Phase.generate],
        suppress_health_check=list(HealthCheck),
    )
    with running_service(tmp_path) as (rig, model):
        run_state_machine_as_test(lambda: Interleavings(rig, model), settings=short)

    assert Interleavings.steps.total() > 20
