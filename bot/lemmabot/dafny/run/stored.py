"""Turn runs and rows into JSON for the cache, and back. What has another shape is a miss."""

from dataclasses import asdict
from typing import Any

from lemmabot.dafny.run.result import Diagnostic, Note, ProofOutcome, Row, Run, RunStatus, Severity

FORMAT = 2
"""Part of every key, so that an entry is only ever read by the rules that wrote it."""

_MALFORMED = (AttributeError, KeyError, TypeError, ValueError)


def store_run(run: Run) -> dict[str, Any]:
    return {
        "ending": run.ending,
        "diagnostics": [asdict(found) for found in run.diagnostics],
        "rows": store_rows(dict(run.rows)),
        "inputs": run.inputs,
        "command": run.command,
        "toolchain": run.toolchain,
    }


def revive_run(stored: Any) -> Run | None:
    try:
        return Run(
            RunStatus(stored["ending"]),
            tuple(map(_diagnostic, stored["diagnostics"])),
            _rows(stored["rows"]),
            tuple(map(str, stored["inputs"])),
            command=str(stored["command"]),
            toolchain=str(stored["toolchain"]),
        )
    except _MALFORMED:
        return None


def store_rows(rows: dict[str, Row]) -> dict[str, Any]:
    return {name: asdict(row) for name, row in rows.items()}


def revive_rows(stored: Any) -> dict[str, Row] | None:
    try:
        return _rows(stored)
    except _MALFORMED:
        return None


def _rows(stored: Any) -> dict[str, Row]:
    return {
        name: Row(
            ProofOutcome(row["outcome"]),
            None if row["body"] is None else ProofOutcome(row["body"]),
            int(row["resources"]),
            int(row["dearest_line"]),
        )
        for name, row in stored.items()
    }


def _note(stored: Any) -> Note:
    return Note(
        str(stored["file"]), int(stored["line"]), int(stored["column"]), str(stored["message"])
    )


def _diagnostic(stored: Any) -> Diagnostic:
    return Diagnostic(
        **asdict(_note(stored)),
        severity=Severity(stored["severity"]),
        related=tuple(map(_note, stored["related"])),
        counterexample=str(stored["counterexample"]),
    )
