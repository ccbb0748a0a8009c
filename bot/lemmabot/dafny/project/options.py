"""The Dafny options that a repository may set, and their flags.

This is an allow-list. Other options can run programs, write files, or skip proofs.
"""

from collections.abc import Mapping
from dataclasses import dataclass
from difflib import get_close_matches
from typing import Any

from lemmabot.config import OptionValue
from lemmabot.errors import LemmabotError, did_you_mean

LIMITS = ("resource-limit", "verification-time-limit")
_SWITCH = ("true", "false")


@dataclass(frozen=True)
class _Option:
    choices: tuple[str, ...] = _SWITCH
    since: tuple[int, ...] = (4,)
    """The first release whose `verify` takes it."""
    legacy_flag: str = ""
    """What 2.3 calls it when it is true. 2.3 goes without the others."""


_FUNCTION_SYNTAXES = (
    *("3", "4", "migration3to4", "experimentalDefaultGhost", "experimentalDefaultCompiled"),
    "experimentalPredicateAlwaysGhost",
)
# These decide which warnings there are, which matters only where warnings fail a run.
_ABOUT_WARNINGS = {
    "allow-axioms": _Option(since=(4, 5)),
    "allow-deprecation": _Option(since=(4, 5)),
    "allow-external-contracts": _Option(since=(4, 7)),
    "ignore-indentation": _Option(since=(4, 11)),
    "warn-contradictory-assumptions": _Option(since=(4, 4)),
    "warn-missing-constructor-parentheses": _Option(),
    "warn-redundant-assumptions": _Option(since=(4, 4)),
    "warn-shadowing": _Option(),
}
_ABOUT_READING = ("function-syntax", "quantifier-syntax", "unicode-char")
# lemmabot judges warnings itself, so that old ones count as debt.
_NOT_FLAGS = (*LIMITS, "allow-warnings", "warn-as-errors")
_ALLOWED = {
    **dict.fromkeys(LIMITS, _Option(choices=())),
    **_ABOUT_WARNINGS,
    "allow-warnings": _Option(),
    "default-function-opacity": _Option(
        ("transparent", "autoRevealDependencies", "opaque"), since=(4, 3)
    ),
    "disable-nonlinear-arithmetic": _Option(legacy_flag="/noNLarith"),
    "enforce-determinism": _Option(since=(4, 8), legacy_flag="/definiteAssignment:3"),
    "function-syntax": _Option(_FUNCTION_SYNTAXES),
    "general-newtypes": _Option(since=(4, 5)),
    "general-traits": _Option(("legacy", "datatype", "full"), since=(4, 2)),
    "isolate-assertions": _Option(),
    "manual-lemma-induction": _Option(legacy_flag="/induction:1"),
    "manual-triggers": _Option(since=(4, 4), legacy_flag="/autoTriggers:0"),
    "quantifier-syntax": _Option(("3", "4")),
    "reads-clauses-on-methods": _Option(since=(4, 4)),
    "relax-definite-assignment": _Option(),
    "standard-libraries": _Option(since=(4, 4)),
    "track-print-effects": _Option(),
    "type-system-refresh": _Option(since=(4, 1)),
    "unicode-char": _Option(),
    "warn-as-errors": _Option(),
}

# About output and compilation. No proof depends on these, so they are dropped unsaid.
_WITHOUT_BEARING = (
    *("analyze-proofs", "compile-suffix", "cores", "error-limit", "include-runtime", "log-"),
    *("no-verify", "output", "progress", "show-", "spill-translation", "target", "verbose"),
    *("verify-included-files", "warn-deprecation"),
)


def is_allowed(name: str) -> bool:
    return name in _ALLOWED


def is_known(name: str) -> bool:
    return name in _ALLOWED or name.startswith(_WITHOUT_BEARING)


def refuse_typo(name: str, file: str) -> None:
    """Raise on a name that nearly matches an option. Dafny has many that are not listed here."""
    if not is_known(name) and (nearest := get_close_matches(name, _ALLOWED, n=1, cutoff=0.82)):
        raise LemmabotError(f"{file}: unknown option {name}. Did you mean {nearest[0]}?")


def checked_options(written: Mapping[str, Any], file: str) -> dict[str, OptionValue]:
    """Return the options in one spelling each. Raises on a name or a value that is not allowed."""
    options: dict[str, OptionValue] = {}
    for key, value in written.items():
        name = key.removeprefix("--").replace("_", "-")
        if name == "verify-included-files":
            continue  # every affected file is verified
        if name not in _ALLOWED:
            advice = did_you_mean(name, _ALLOWED) or f" It passes {', '.join(_ALLOWED)}."
            raise LemmabotError(f"{file}: lemmabot does not pass {key} to Dafny.{advice}")
        options[name] = _limit(name, value, file) if name in LIMITS else _choice(name, value, file)
    return options


def reading_options(options: Mapping[str, OptionValue]) -> dict[str, OptionValue]:
    """Return those that decide how text is parsed. Files that differ in them cannot share a run."""
    return {name: options[name] for name in _ABOUT_READING if name in options}


def refuses_warnings(options: Mapping[str, OptionValue]) -> bool:
    """Return whether the project says that a warning fails a run."""
    return options.get("allow-warnings") is False or options.get("warn-as-errors") is True


def flags(options: Mapping[str, OptionValue], version: tuple[int, ...]) -> list[str]:
    """Return the flags that this Dafny takes, but for the limits, whose units differ by release."""
    unwanted = {*_NOT_FLAGS, *(() if refuses_warnings(options) else _ABOUT_WARNINGS)}
    chosen = {name: value for name, value in sorted(options.items()) if name not in unwanted}
    if version < (4,):
        return [flag for name, on in chosen.items() if on and (flag := _ALLOWED[name].legacy_flag)]
    if "general-traits" in chosen and version < (4, 4):
        chosen["general-traits"] = chosen["general-traits"] != "legacy"
    return [
        f"--{name}={str(value).lower() if isinstance(value, bool) else value}"
        for name, value in chosen.items()
        if version >= _ALLOWED[name].since
    ]


def _limit(name: str, value: object, file: str) -> int:
    try:
        number = float(str(value))  # projects write 5e6 too
    except ValueError:
        number = -1
    if not 0 <= number < 2**32:
        raise LemmabotError(f"{file}: {name} is {value!r}. Write a whole number below 2^32.")
    return int(number)


def _choice(name: str, value: object, file: str) -> OptionValue:
    choices = _ALLOWED[name].choices
    if name == "general-traits":  # in Dafny 4.2 and 4.3 it is a switch
        value = {"true": "full", "false": "legacy"}.get(str(value).lower(), value)
    chosen = next((choice for choice in choices if choice.lower() == str(value).lower()), None)
    if chosen is None:
        raise LemmabotError(f"{file}: {name} is {value!r}. Write {' or '.join(choices)}.")
    return chosen == "true" if choices == _SWITCH else chosen
