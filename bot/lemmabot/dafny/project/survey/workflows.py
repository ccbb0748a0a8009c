"""Read a GitHub workflow: what its steps run, with `env`, `matrix` and `inputs` filled in."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from itertools import islice
from typing import Any

import yaml

_EXPRESSION = re.compile(r"\$\{\{\s*(?:env|matrix|inputs)\.([\w-]+)[^}]*\}\}|\$\{?(\w+)\}?")
_NAMES_DAFNY = re.compile(r"dafny(?:[-_]?ver(?:sions?)?)?", re.IGNORECASE)
_ON_CHANGES = ("push", "pull_request", "merge_group", "workflow_call")
_MOST_VARIANTS = 16
_DEEPEST = 12

Variables = Mapping[str, list[str]]


@dataclass(frozen=True)
class Workflow:
    script: str = ""
    """What the steps run, once for each value of a matrix. A pin reads `dafny-version=4.8.1`."""
    judges_changes: bool = False
    """False if only a schedule or a person starts it."""
    push_branches: tuple[str, ...] = ()
    yaml_error: str = ""
    """Why it cannot be read. `script` is then its whole text, with nothing filled in."""


def read_workflow(text: str) -> Workflow:
    try:
        # This loader keeps every scalar as text, so that 4.10 is not 4.1, and `on` is not True.
        workflow = _table(yaml.load(text, yaml.BaseLoader))
    except (yaml.YAMLError, RecursionError) as error:
        mark = getattr(error, "problem_mark", None)
        return Workflow(text, yaml_error=f"at line {mark.line + 1}" if mark else "unreadable")
    events = workflow.get("on") or {}
    calls = _table(_table(events).get("workflow_call"))
    inputs = _table(calls.get("inputs") or workflow.get("inputs"))
    defaults = _variables({name: _table(given).get("default") for name, given in inputs.items()})
    shared = {**defaults, **_variables(workflow.get("env"))}
    jobs = [*_table(workflow.get("jobs")).values(), workflow.get("runs")]  # `runs` is an action's
    lines = [line for job in jobs if job for line in _lines_of(_table(job), shared)]
    return Workflow(
        "\n".join([*lines, *([] if lines else _pins(shared, shared))]),
        not events
        or any(name.startswith(_ON_CHANGES) for name in _texts(events) or _table(events)),
        tuple(_texts(_table(_table(events).get("push")).get("branches"))),
    )


def _lines_of(job: Mapping[str, Any], shared: Variables) -> Iterator[str]:
    matrix = _table(_table(job.get("strategy")).get("matrix"))
    variables = {**shared, **_variables(job.get("env")), **_variables(matrix)}
    for entry in matrix.get("include") or ():
        for name, values in _variables(entry).items():
            variables[name] = [*variables.get(name, ()), *values]
    is_pinned = False
    for step in map(_table, (job, *(job.get("steps") or ()))):
        own = {**variables, **_variables(step.get("env"))}
        pins = list(_pins(_variables(step.get("with")), own))
        is_pinned |= bool(pins)
        yield from pins
        for command in _texts(step.get("run")):
            yield from islice(_filled(command, own), _MOST_VARIANTS)
    if not is_pinned:  # a script may read the version from the environment
        yield from _pins(variables, variables)


def _pins(named: Variables, variables: Variables) -> Iterator[str]:
    for name, values in named.items():
        for value in values if _NAMES_DAFNY.fullmatch(name) else ():
            filled = islice(_filled(value, variables), _MOST_VARIANTS)
            yield from (f"dafny-version={version}" for version in filled)


def _filled(text: str, variables: Variables, depth: int = 0) -> Iterator[str]:
    """Yield the text once for each choice of values. An unknown variable is left as it is."""
    names = (found[1] or found[2] for found in _EXPRESSION.finditer(text))
    name = next((name for name in names if variables.get(name)), None)
    if name is None or depth == _DEEPEST:
        yield text
        return
    for value in variables[name]:
        chosen = _with_value(text, name, value)
        others = {**variables, name: []} if name in value else variables
        yield from _filled(chosen, others, depth + 1)


def _with_value(text: str, name: str, value: str) -> str:
    return _EXPRESSION.sub(lambda found: value if name in found.groups() else found[0], text)


def _variables(table: object) -> dict[str, list[str]]:
    return {name: _texts(value) for name, value in _table(table).items()}


def _texts(value: object) -> list[str]:
    return [
        each for each in (value if isinstance(value, list) else [value]) if isinstance(each, str)
    ]


def _table(value: object) -> dict[str, Any]:
    return value if isinstance(value, dict) else {}
