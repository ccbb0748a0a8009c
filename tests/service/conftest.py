import pytest

from lemmabot.cli.operator import read_operator_settings
from tests.support.github.site import open_rig
from tests.support.service import environment_for_service


@pytest.fixture
def rig(tmp_path, dafny_cache):
    """GitHub's stand-in with the App registered. `rig.start()` runs a service of the test's own."""
    with open_rig(tmp_path, environment_for_service(dafny_cache)) as rig:
        yield rig
        assert not rig.github.crashes
        assert not [e for p in rig.processes for e in p.events() if e["level"] == "error"]


@pytest.fixture(scope="session")
def credentials(tmp_path_factory):
    with open_rig(tmp_path_factory.mktemp("app"), {}) as rig:
        return dict(rig.environment)


@pytest.fixture
def settings_with(credentials, tmp_path):
    def read(**more):
        return read_operator_settings(credentials | {"LEMMABOT_DATA_DIR": str(tmp_path)} | more)

    return read
