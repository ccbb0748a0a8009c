"""Turn a run into JSON for the cache, and back. What has another shape is a miss."""

from dataclasses import replace
from functools import cache
from typing import Any

from pydantic import TypeAdapter, ValidationError

from lemmabot.dafny.run.result import Run
from lemmabot.results import QueryCounts

FORMAT = 3
"""Part of every key, so that an entry is only ever read by the rules that wrote it."""


def store_run(run: Run) -> Any:
    return _adapter().dump_python(run, mode="json")


def revive_run(stored: Any) -> Run | None:
    """Return the run, with all its queries counted as reused."""
    try:
        run = _adapter().validate_python(stored) if stored else None
    except ValidationError:
        return None
    return run and replace(
        run,
        rows={name: replace(row, is_reused=True) for name, row in run.rows.items()},
        queries=QueryCounts(reused=run.queries.solved + run.queries.reused),
    )


@cache
def _adapter() -> TypeAdapter[Run]:
    return TypeAdapter(Run)
