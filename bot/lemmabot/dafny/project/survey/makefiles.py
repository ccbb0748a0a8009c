"""Read a Makefile without running it: its recipes, with the variables that each target gets."""

import re
from collections.abc import Iterator, Mapping

_ASSIGNMENT = re.compile(
    r"(?:(?P<targets>[^\t:=#][^:=#]*):(?!:?=))? *(?:export |override )?\s*"
    r"(?P<name>[\w.-]+)\s*(?P<operator>[:+?]{0,2}=)(?P<value>[^#]*).*"
)
_RULE = re.compile(r"(?P<targets>[^\t:=#][^:=#]*):.*")
_REFERENCE = re.compile(r"\$[({]([\w.-]+)[)}]")
_DEEPEST = 8
_LONGEST = 100_000


def recipes(text: str) -> Iterator[tuple[str, str]]:
    """Yield each recipe with the target that it is run for. Conditionals count as true.

    A target with variables of its own, as in `math/%.ok: ARGS =`, gets the recipes again.
    """
    variables: dict[str, str] = {}
    own: dict[str, list[re.Match[str]]] = {}
    rules: dict[str, str] = {}
    targets: list[str] = []
    for line in text.splitlines():
        if line.startswith("\t") and targets:
            rules |= {target: f"{rules.get(target, '')}\n{line}" for target in targets}
        elif assignment := _ASSIGNMENT.fullmatch(line):
            for target in _expanded(assignment["targets"] or "", variables).split():
                own.setdefault(target, []).append(assignment)
            if not assignment["targets"]:
                _assign(variables, assignment)
        elif rule := _RULE.fullmatch(line):
            targets = _expanded(rule["targets"], variables).split()
    for target in {**rules, **own}:
        local = dict(variables)
        for assignment in own.get(target, ()):
            _assign(local, assignment)
        yield target, _expanded(rules.get(target) or _shared_recipes(rules, target), local)


def _shared_recipes(rules: Mapping[str, str], target: str) -> str:
    """Return the recipe of the pattern rules that make a target, or else those of all rules."""
    patterns = (rule for rule in rules if "%" in rule)
    making = [p for p in patterns if re.fullmatch(re.escape(p).replace("%", ".+"), target)]
    return "\n".join(rules[rule] for rule in making or rules)


def _assign(variables: dict[str, str], assignment: re.Match[str]) -> None:
    name, value = assignment["name"], assignment["value"].strip()
    match assignment["operator"]:
        case "+=":
            variables[name] = f"{variables.get(name, '')} {value}"
        case "?=":
            variables.setdefault(name, value)
        case "=":
            variables[name] = value
        case _:
            variables[name] = _expanded(value, variables)


def _expanded(text: str, variables: Mapping[str, str]) -> str:
    for _ in range(_DEEPEST):
        text = _REFERENCE.sub(lambda found: variables.get(found[1], found[0]), text)[:_LONGEST]
    return text
