"""Work out a repository's settings from what its CI runs, and say where each came from."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass

import tomlkit

from lemmabot.acceptances import DEFAULT_FOLDER
from lemmabot.config import OptionValue
from lemmabot.dafny.project import lemmascript
from lemmabot.dafny.project.dfyconfig import path_from
from lemmabot.dafny.project.file_index import file_index
from lemmabot.dafny.project.membership import projects_of
from lemmabot.dafny.project.survey.commands import FoundOptions, options_in
from lemmabot.dafny.project.survey.scripts import Script
from lemmabot.dafny.project.survey.versions import Pin, pins_in
from lemmabot.dafny.version import PREFERRED_VERSION, parse_version
from lemmabot.errors import LemmabotError
from lemmabot.text import counted, some_of
from lemmabot.tree import SUBMODULE_LIST, Tree, is_dafny

_HEADING = "# lemmabot reads these settings from the base branch, so a change cannot loosen them.\n"
_WARNINGS_FAIL_SINCE = (4, 5)


@dataclass(frozen=True)
class FirstSettings:
    tree: Tree
    pins: Sequence[Pin]
    found: FoundOptions
    scripts: Sequence[Script]

    @classmethod
    def of(cls, tree: Tree, scripts: Sequence[Script]) -> "FirstSettings":
        found = options_in(scripts, [*filter(is_dafny, tree.paths)])
        return cls(tree, pins_in(scripts), found, scripts)

    @property
    def version(self) -> str:
        return self.pins[0].version if self.pins else PREFERRED_VERSION

    @property
    def options(self) -> dict[str, OptionValue]:
        """Warnings are allowed unless the settings say otherwise, the reverse of Dafny's rule."""
        options = dict(self.found.everywhere)
        are_allowed = options.pop("allow-warnings", False)
        if not are_allowed and parse_version(self.version) >= _WARNINGS_FAIL_SINCE:
            options["allow-warnings"] = False
        return self._as_settings(options)

    def as_toml(self) -> str:
        dafny = {"version": self.version} | ({"options": self.options} if self.options else {})
        folders = [
            {"path": path, "options": own}
            for path, options in sorted(self.found.by_place.items())
            if (own := self._as_settings(options))
        ]
        tables = {"dafny": dafny} | ({"directory": folders} if folders else {})
        return _HEADING + tomlkit.dumps({"accepted": DEFAULT_FOLDER, **tables})

    def explanation(self) -> Iterator[str]:
        yield f"Found {counted(sum(map(is_dafny, self.tree.paths)), 'Dafny file')}."
        for script in self.scripts:
            if script.yaml_error:
                yield (
                    f"Warning: {script.path} is not valid YAML ({script.yaml_error}), so the "
                    "settings may lack its version or options. Correct it, and compare them."
                )
        if self.pins:
            yield f"Dafny {self.version} is pinned in {self.pins[0].file}."
        else:
            yield f"No Dafny 4 is pinned, so the settings name {PREFERRED_VERSION}."
        for pin in self.pins[1:]:
            yield f"  {pin.file} names {pin.version}, which was not taken."
        if projects := [project.path for project in projects_of(self.tree).readable]:
            yield f"Project files, which lemmabot reads as they are: {some_of(projects)}."
        if lists := lemmascript.lists_among(self.tree.paths):
            yield f"Each file's own limit and flags are read from {some_of(lists)}."
        yield from self._about_options()
        if SUBMODULE_LIST in self.tree.paths:
            yield "It has submodules. Options that only their scripts give need them checked out."
        if outside := list(self._includes_from_outside()):
            yield (
                f"Warning: {counted(len(outside), 'include')} of files outside the checkout, "
                f"such as {outside[0]}. lemmabot cannot check a file that needs one. Add what "
                "they include as a submodule, or list them under `exclude` in the settings."
            )

    def _about_options(self) -> Iterator[str]:
        found = self.found
        if found.everywhere:
            yield f"{found.file} gives Dafny {_flags(found.everywhere)}."
        for path, options in sorted(found.by_place.items()):
            yield f"  For {path}: {_flags(options)}."
        others = (
            f"  {other.script.path} gives {_flags(other.options) or 'no options'}"
            for other in found.overruled
        )
        yield from (f"{other}, which was not taken." for other in dict.fromkeys(others))
        if stated := sorted(found.everywhere.keys() - self._as_settings(found.everywhere).keys()):
            yield f"  Left to the project files, which set them too: {some_of(stated)}."
        if self.options.get("allow-warnings") is False:
            yield "Nothing gives --allow-warnings, so a new warning fails, as with `dafny verify`."

    def _as_settings(self, flags: Mapping[str, OptionValue]) -> dict[str, OptionValue]:
        """Return a script's flags as settings, but for those that a project file sets itself."""
        stated = {name for project in projects_of(self.tree).readable for name in project.options}
        for listed in lemmascript.lists_among(self.tree.paths):
            stated.update(*lemmascript.entries(self.tree, listed).values())
        return {name: value for name, value in sorted(flags.items()) if name not in stated}

    def _includes_from_outside(self) -> Iterator[str]:
        for path in filter(is_dafny, self.tree.paths):
            with suppress(LemmabotError):  # `check` says why a file cannot be read
                summary = file_index(self.tree).summary(path)
                for include in summary.includes if summary else ():
                    if path_from(path, include.target).startswith(("/", "../")):
                        yield f"{include.target} at {path}:{include.line}"


def _flags(options: Mapping[str, OptionValue]) -> str:
    return " ".join(f"--{name}={str(value).lower()}" for name, value in sorted(options.items()))
