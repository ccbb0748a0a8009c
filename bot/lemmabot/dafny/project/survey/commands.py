"""Find the options that a repository's scripts give Dafny, for all files and for single folders."""

import posixpath
import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field

from lemmabot.config import OptionValue, matches_any
from lemmabot.dafny.project.options import LIMITS, checked_options, is_allowed
from lemmabot.dafny.project.survey.makefiles import recipes
from lemmabot.dafny.project.survey.scripts import Rank, Script
from lemmabot.errors import LemmabotError

_COMMAND = re.compile(
    r"dafny\S*\s+(?:--\s+)?(verify|build|run|test|translate)\b([^\n;&|]*)", re.IGNORECASE
)
_FLAG = re.compile(r"""--([a-z][a-z-]+)(?:(?:[:=]|[ \t]+|["'],\s*)["']?([\w.]+))?""")
_SHELL_ASSIGNMENT = re.compile(
    r"""^\s*(?:export |local |readonly )?(\w+)=(?:"([^"]*)"|'([^']*)'|\(([^)]*)\)|(\S*))""", re.M
)
_SHELL_REFERENCE = re.compile(r"\$\{(\w+)(?:\[[@*]\])?\}|\$(\w+)")
# What Dafny 4 takes for an option that is not given. Any other is a switch, and off.
_DEFAULTS: Mapping[str, OptionValue] = {
    "resource-limit": 0,
    "verification-time-limit": 30,
    "function-syntax": "4",
    "quantifier-syntax": "4",
    "default-function-opacity": "transparent",
    "general-traits": "legacy",
    "unicode-char": True,
}

Options = dict[str, OptionValue]


@dataclass(frozen=True)
class Command:
    script: Script
    options: Options
    places: tuple[str, ...] = ()
    """The folders and files that it is for. Empty if that is all of them, or is not known."""
    is_verify: bool = True


@dataclass
class FoundOptions:
    file: str = ""
    """The script with the main command."""
    everywhere: Options = field(default_factory=dict)
    by_place: dict[str, Options] = field(default_factory=dict)
    """What differs for a folder or a file."""
    overruled: list[Command] = field(default_factory=list)
    """Commands for the same files, with other options."""


def options_in(scripts: Sequence[Script], dafny_files: Sequence[str]) -> FoundOptions:
    """Take the options of the command that verifies the most files, and the others' differences."""
    commands = [command for script in scripts for command in _commands(script, dafny_files)]
    commands = [command for command in commands if command.is_verify] or commands
    if not commands:
        return FoundOptions()
    in_ci = [c for c in commands if c.script.rank <= Rank.RUN_BY_A_WORKFLOW] or commands

    def reach(command: Command) -> tuple[bool, int]:
        return not command.places, sum(matches_any(file, command.places) for file in dafny_files)

    main = max(in_ci, key=reach)
    found = FoundOptions(main.script.path, main.options)
    for command in commands:
        differing = {
            name: value
            for name in sorted({*main.options, *command.options})
            if (value := _value(command, name)) != _value(main, name)
        }
        if differing and command in in_ci and command.places not in ((), main.places):
            found.by_place = dict.fromkeys(command.places, differing) | found.by_place
        elif differing:
            found.overruled.append(command)
    return found


def _value(command: Command, name: str) -> OptionValue:
    return command.options.get(name, _DEFAULTS.get(name, False))


def _commands(script: Script, dafny_files: Sequence[str]) -> Iterator[Command]:
    folder = posixpath.dirname(script.path) if script.is_makefile else ""
    parts = recipes(script.text) if script.is_makefile else [("", _with_variables(script.text))]
    runs = [(target, run) for target, text in parts for run in _COMMAND.finditer(text)]
    for target, run in runs:
        if "--no-verify" not in run[2]:
            arguments = [] if "--verify-included-files" in run[2] else run[2].split()
            hints = ([target], arguments, ["."])
            places = next(filter(None, (_places(each, folder, dafny_files) for each in hints)), ())
            yield Command(script, _options(run[2]), places, run[1] == "verify")
    # Gradle and the like build the command from pieces.
    if not runs and "dafny" in script.text.lower() and (options := _options(script.text)):
        yield Command(script, options)


def _places(words: Sequence[str], folder: str, dafny_files: Sequence[str]) -> tuple[str, ...]:
    """Return what names Dafny files among a command's arguments or a Makefile's targets."""
    places = []
    for word in words:
        fixed, wildcard, _ = re.sub(r"[%$]", "*", word.strip("\"'")).partition("*")
        if wildcard:
            spellings = [fixed if fixed.endswith("/") or not fixed else f"{fixed}*"]
        else:  # a.dfy, a.dfy.ok and a.ok all stand for a.dfy
            spellings = [fixed, re.sub(r"(\.dfy)?\.\w+$", ".dfy", fixed)]
        paths = (posixpath.normpath(posixpath.join(folder, each)) for each in spellings if each)
        places += [p for p in paths if p != "." and any(matches_any(f, [p]) for f in dafny_files)]
    return tuple(dict.fromkeys(places))


def _with_variables(text: str) -> str:
    """Fill in a shell script's variables, each with the last value that it is given."""
    values: dict[str, str] = {}

    def filled(part: str) -> str:
        return _SHELL_REFERENCE.sub(lambda found: values.get(found[1] or found[2], found[0]), part)

    for name, *spellings in _SHELL_ASSIGNMENT.findall(text):
        if "--" in (value := filled(" ".join("".join(spellings).split()))):
            values[name] = value[:10_000]
    return filled(text)


def _options(text: str) -> Options:
    """Return the flags that lemmabot passes on."""
    options: Options = {}
    for name, written in _FLAG.findall(text):
        is_switch = name == "general-traits" and written not in ("legacy", "datatype", "full")
        has_value = name in LIMITS or (isinstance(_DEFAULTS.get(name), str) and not is_switch)
        value = written if has_value or written.lower() in ("true", "false") else "true"
        with suppress(LemmabotError):  # the value may be a variable of the script
            options |= checked_options({name: value}, "") if is_allowed(name) else {}
    return options
