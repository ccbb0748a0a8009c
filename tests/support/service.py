"""What the tests of the running service share."""

import os
from pathlib import Path

import lemmabot
from tests.support.dafny import INSTALLATIONS
from tests.support.processes import eventually

THIS_CODE = {"PYTHONPATH": str(Path(lemmabot.__file__).parents[1])}
"""Makes a child run the code under test, even where another checkout is the installed one."""


def environment_for_service(dafny_cache):
    return {
        **INSTALLATIONS.environment(),
        **THIS_CODE,
        "LEMMABOT_DAFNY": os.pathsep.join(INSTALLATIONS.executables),
        # Repositories never share entries, so this shares only what is known of the toolchain.
        "LEMMABOT_CACHE_DIR": str(dafny_cache.folder),
    }


def concluded(pull, name, sha=None):
    """Wait for a check's conclusion, while other jobs may still be running."""

    def look():
        checks = pull.repo.checks(sha or pull.head_sha)
        return [check.conclusion for check in checks if check.name.endswith(name)][-1:] or [None]

    return eventually(lambda: look()[0])


def stages(process, stage, event="stage started"):
    return [record for record in process.events(event) if record["stage"] == stage]
