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
    legacy_flag: str = ""
    """What 2.3 calls it when it is true. 2.3 goes without the others."""


_ALLOWED = {
    **dict.fromkeys(LIMITS, _Option(choices=())),
    "default-function-opacity": _Option(("transparent", "autorevealdependencies", "opaque")),
    "disable-nonlinear-arithmetic": _Option(legacy_flag="/noNLarith"),
    "enforce-determinism": _Option(legacy_flag="/definiteAssignment:3"),
    "function-syntax": _Option(("3", "4", "migration3to4")),
    "general-newtypes": _Option(),
    "general-traits": _Option(("legacy", "datatype", "full")),
    "isolate-assertions": _Option(),
    "manual-lemma-induction": _Option(legacy_flag="/induction:1"),
    "manual-triggers": _Option(legacy_flag="/autoTriggers:0"),
    "quantifier-syntax": _Option(("3", "4")),
    "reads-clauses-on-methods": _Option(),
    "relax-definite-assignment": _Option(),
    "standard-libraries": _Option(),
    "track-print-effects": _Option(),
    "type-system-refresh": _Option(),
    "unicode-char": _Option(),
}

# About warnings, output and compilation. No proof depends on these, so they are dropped unsaid.
_WITHOUT_BEARING = (
    *("allow-", "analyze-proofs", "compile-suffix", "cores", "error-limit", "ignore-indentation"),
    *("include-runtime", "log-", "no-verify", "output", "progress", "show-", "spill-translation"),
    *("target", "verbose", "verify-included-files", "warn-"),
)


def is_allowed(name: str) -> bool:
    return name in _ALLOWED


def is_known(name: str) -> bool:
    return name in _ALLOWED or name.startswith(_WITHOUT_BEARING)


def refuse_typo(name: str, file: str) -> None:
    """Dafny has many more options than are listed here, so only a near miss counts as a typo."""
    if not is_known(name) and (nearest := get_close_matches(name, _ALLOWED, n=1, cutoff=0.82)):
        raise LemmabotError(f"{file}: unknown option {name}. Did you mean {nearest[0]}?")


def checked_options(written: Mapping[str, Any], file: str) -> dict[str, OptionValue]:
    """Options in one spelling each. Raises on a name or a value that is not allowed."""
    options: dict[str, OptionValue] = {}
    for key, value in written.items():
        name = key.removeprefix("--").replace("_", "-")
        if name in ("allow-warnings", "verify-included-files"):
            continue  # warnings never fail a run here, and every affected file is verified
        if name not in _ALLOWED:
            advice = did_you_mean(name, _ALLOWED) or f" It passes {', '.join(_ALLOWED)}."
            raise LemmabotError(f"{file}: lemmabot does not pass {key} to Dafny.{advice}")
        options[name] = _limit(name, value, file) if name in LIMITS else _choice(name, value, file)
    return options


def flags(options: Mapping[str, OptionValue], version: tuple[int, ...]) -> list[str]:
    """Flags for all but the limits, which each adapter spells in its own units."""
    chosen = {name: value for name, value in sorted(options.items()) if name not in LIMITS}
    if version < (4,):
        return [flag for name, on in chosen.items() if on and (flag := _ALLOWED[name].legacy_flag)]
    return [f"--{name}={str(value).lower()}" for name, value in chosen.items()]


def _limit(name: str, value: object, file: str) -> int:
    try:
        number = float(str(value))  # projects write 5e6 too
    except ValueError:
        number = -1
    if not 0 <= number < 2**32:
        raise LemmabotError(f"{file}: {name} is {value!r}. Write a whole number below 2^32.")
    return int(number)


def _choice(name: str, value: object, file: str) -> OptionValue:
    text, choices = str(value).lower(), _ALLOWED[name].choices
    if text not in choices:
        raise LemmabotError(f"{file}: {name} is {value!r}. Write {' or '.join(choices)}.")
    return text == "true" if choices == _SWITCH else text
