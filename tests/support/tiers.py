"""Sort tests into the fast and the slow tier, and skip those that need a newer Dafny."""

import pytest

from tests.support.dafny import toolchains

SLOW_FIXTURES = {
    *("dafny_cache", "fresh_verifier", "hub_rig", "hub_rig_with_model", "postgres", "wheel"),
    "browser",
}
NEEDS_DAFNY_4 = "needs Dafny 4"


@pytest.hookimpl(tryfirst=True)  # before `-m` chooses
def pytest_collection_modifyitems(items):
    for item in items:
        if item.get_closest_marker("dafny4") or SLOW_FIXTURES.intersection(item.fixturenames):
            item.add_marker(pytest.mark.slow)
    # One that starts late would leave the other workers idle at the end.
    items.sort(key=lambda item: not item.get_closest_marker("long"))


@pytest.fixture(autouse=True)
def no_dafny_in_the_fast_tier(request, monkeypatch):
    if not request.node.get_closest_marker("slow"):
        monkeypatch.setenv("LEMMABOT_DAFNY", "dafny-is-only-for-tests-marked-slow")


def pytest_runtest_setup(item):
    if item.get_closest_marker("dafny4") and toolchains()[0].is_legacy:
        pytest.skip(NEEDS_DAFNY_4)


def pytest_terminal_summary(terminalreporter, config):
    if config.getoption("markexpr") != "not slow":
        skipped = terminalreporter.stats.get("skipped", [])
        count = sum(NEEDS_DAFNY_4 in report.longreprtext for report in skipped)
        advice = " LEMMABOT_DAFNY names one." if count else ""
        terminalreporter.write_line(f"{count} tests were skipped for want of Dafny 4.{advice}")
