"""A long run of the stateful test, and proof that it can fail.

python -m tests.interleavings.long_run sqlite|postgres [EXAMPLES]
python -m tests.interleavings.long_run without-fix [NAME...]
"""

import shutil
import sys
import tempfile
import time
from contextlib import ExitStack
from pathlib import Path

from hypothesis import HealthCheck, Phase, Verbosity, seed, settings
from hypothesis.stateful import run_state_machine_as_test

import lemmabot
from tests.interleavings.machine import Interleavings, running_service
from tests.support.postgres import Postgres, find_programs

STEPS = 30

# Each takes one fix out of a copy of the source: a file, its text, and what replaces that.
WITHOUT_FIX = {
    "shared-head": [
        ("github/pulls.py", "if pull.is_open and pull.head_sha == head_sha]", "if False]")
    ],
    "pending-at-once": [
        ("github/intake.py", "if job.again or not is_showing(job, runs):", "if False:")
    ],
    "lost-event": [
        ("github/api/client.py", " or reply.status_code == 408", ""),
        ("github/api/client.py", "iter(BACKOFF_SECONDS[:2])", "iter(())"),
        ("github/intake.py", "if event.asking is None or refusal.status == 404:", "if False:"),
    ],
    "force-push": [
        (
            "github/branch/commits.py",
            '"beforeOid": before,',
            '"beforeOid": None,',
        )
    ],
}


def explore(examples, workers=0, **environment):
    options = settings(
        max_examples=examples,
        stateful_step_count=STEPS,
        phases=[Phase.generate],
        deadline=None,
        database=None,
        verbosity=Verbosity.quiet,
        suppress_health_check=list(HealthCheck),
    )
    with (
        tempfile.TemporaryDirectory() as folder,
        running_service(Path(folder), workers, **environment) as (rig, model),
    ):
        run_state_machine_as_test(seed(1)(lambda: Interleavings(rig, model)), settings=options)
    print(f"{Interleavings.steps.total()} steps: {dict(Interleavings.steps)}")


def on_postgres(examples):
    with ExitStack() as stack:
        server = Postgres(find_programs(), Path(stack.enter_context(tempfile.TemporaryDirectory())))
        server.start()
        stack.callback(server.stop)
        explore(examples, workers=2, LEMMABOT_DATABASE_URL=server.new_database())


def is_found_without(name):
    with tempfile.TemporaryDirectory() as folder:
        source = Path(lemmabot.__file__).parent
        copy = shutil.copytree(source, Path(folder, "bot", "lemmabot"))
        for shipped in ("templates", "examples", "app.yml"):
            Path(folder, shipped).symlink_to(source.parents[1] / shipped)
        for file, old, new in WITHOUT_FIX[name]:
            text = (copy / file).read_text()
            assert old in text, f"{file} no longer holds the fix for {name}"
            (copy / file).write_text(text.replace(old, new))
        Interleavings.steps.clear()
        try:
            explore(100, PYTHONPATH=str(copy.parent))
        except (AssertionError, LookupError, BaseExceptionGroup) as fault:
            print(f"{name}: found after {Interleavings.steps.total()} steps: {fault!r:.300}")
            return True
    print(f"{name}: NOT found")
    return False


if __name__ == "__main__":
    mode, *rest = sys.argv[1:] or ["sqlite"]
    started = time.monotonic()
    if mode == "without-fix":
        sys.exit(not all(is_found_without(name) for name in rest or WITHOUT_FIX))
    (on_postgres if mode == "postgres" else explore)(int(rest[0]) if rest else 20)
    print(f"passed in {time.monotonic() - started:.0f} s")
