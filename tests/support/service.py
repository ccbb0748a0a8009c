"""What the tests of the running service share."""

import os

from tests.support.dafny import INSTALLATIONS
from tests.support.processes import eventually

# No tactic even attempts a square root. So the target always reaches the model, with the same
# prompt whether or not the tactics end within their head start.
RIDDLE = """\
method Riddle(n: int) returns (a: int, b: int)
  ensures a * a == 10201 * n * n && b * b == 10609 * n * n
"""


def riddle_reply(a, b):
    return f"```dafny\n{RIDDLE}{{\n  a, b := {a} * n, {b} * n;\n}}\n```"


def environment_for_service(dafny_cache):
    return {
        **INSTALLATIONS.environment(),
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
