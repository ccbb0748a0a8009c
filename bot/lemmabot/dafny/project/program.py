"""The input of one run of Dafny: a file, all the files that it needs, and the options."""

import hashlib
from collections.abc import Iterable, Mapping, Sequence, Set
from dataclasses import dataclass, field, replace
from functools import cached_property

from lemmabot.cache import content_key
from lemmabot.config import OptionValue
from lemmabot.dafny.project.dfyconfig import path_from
from lemmabot.dafny.project.file_summary import summarize
from lemmabot.dafny.source.declarations import UNNAMED_CONSTRUCTOR, Declaration, DeclarationKind
from lemmabot.dafny.source.file import SourceFile
from lemmabot.dafny.source.outline import Outline, outline
from lemmabot.errors import LemmabotError, did_you_mean
from lemmabot.iterables import by_key, reachable


@dataclass(frozen=True)
class LibraryProject:
    """A project that another names under `library`. Dafny reads its files with its own options."""

    path: str
    files: tuple[str, ...]
    options: Mapping[str, OptionValue]


@dataclass(frozen=True, eq=False)
class Program:
    path: str
    """The file that the run is about."""
    files: Mapping[str, SourceFile]
    """That file and every file that it needs. Dafny sees no others."""
    companions: tuple[str, ...] = ()
    """Files to name to Dafny beside `path`. These are verified; included ones are trusted."""
    visible: tuple[str, ...] = ()
    """Files of its project that it sees without an include. They are trusted like includes."""
    options: Mapping[str, OptionValue] = field(default_factory=dict)
    """Allow-listed options, by their Dafny 4 names without dashes in front."""
    version: str | None = None
    """The Dafny version that the project pins."""
    libraries: Mapping[str, bytes] = field(default_factory=dict)
    """The `.doo` files that it is verified against. Dafny trusts them, and we do not read them."""
    library_projects: tuple[LibraryProject, ...] = ()
    project: str = ""
    """The project file that gave it its options, if one did."""
    generated: Mapping[str, SourceFile] = field(default_factory=dict)
    """For each file that LemmaScript wrote, the text that it may only add lines to."""
    missing_submodule: str = ""
    """If it needs a submodule that is not checked out, a message with the next step."""

    @classmethod
    def of(cls, source: SourceFile) -> "Program":
        return cls(source.path, {source.path: source})

    @property
    def source(self) -> SourceFile:
        return self.files[self.path]

    @property
    def inputs(self) -> tuple[str, ...]:
        return (self.path, *self.companions)

    @property
    def trusted_inputs(self) -> list[str]:
        """The files that Dafny has to be told of, and is not to verify."""
        named = {*self.inputs, *(path for each in self.library_projects for path in each.files)}
        return [path for path in self.visible if path not in named]

    @cached_property
    def settings(self) -> str:
        """All but its Dafny files that decides Dafny's verdict, in one spelling."""
        compiled = {path: hashlib.sha256(raw).hexdigest() for path, raw in self.libraries.items()}
        libraries = [(each.files, dict(each.options)) for each in self.library_projects]
        return content_key(dict(self.options), self.version, compiled, libraries)

    @property
    def outline(self) -> Outline:
        return self.outlines[self.path]

    @cached_property
    def outlines(self) -> Mapping[str, Outline]:
        return {path: outline(source) for path, source in self.files.items()}

    @cached_property
    def declarations(self) -> tuple[Declaration, ...]:
        """Of every file. Those of the main file alone are `outline.declarations`."""
        return tuple(d for found in self.outlines.values() for d in found.declarations)

    def is_opaque(self, declaration: Declaration) -> bool:
        """Return whether a proof has to `reveal` its body, by its own marks or by the options."""
        if declaration.opacity_marks:
            return True
        return (
            self.options.get("default-function-opacity") == "opaque"
            and declaration.kind.is_function
            and declaration.body is not None
            and not (declaration.is_extreme or declaration.attribute("transparent"))
        )

    def with_source(self, source: SourceFile) -> "Program":
        """The same program with one file replaced or added. Includes are not followed again."""
        return replace(self, files={**self.files, source.path: source})

    def verifying_only(self, paths: Iterable[str]) -> "Program":
        """Return the program with just these files verified, and all the others trusted."""
        first, *others = inputs = list(dict.fromkeys(paths)) or [self.path]
        if tuple(inputs) == self.inputs:
            return self
        trusted = sorted({*self.inputs, *self.visible}.difference(inputs))
        return replace(self, path=first, companions=tuple(others), visible=tuple(trusted))

    def including(self, paths: Set[str]) -> set[str]:
        """Return these files, and all of the program that include one of them, at any depth."""
        includers = by_key((target, path) for path in self.files for target in self._includes(path))
        return set(reachable(paths, lambda path: includers.get(path, ())))

    def unseen_from(self, paths: Iterable[str]) -> set[str]:
        """Return the files of modules that these files neither include nor name, at any depth."""
        summaries = {path: summarize(source) for path, source in self.files.items()}

        def seen(path: str) -> Iterable[str]:
            named = (other for other, found in summaries.items() if summaries[path].may_use(found))
            return (*named, *(self._includes(path) & self.files.keys()))

        global_files = (path for path, found in summaries.items() if not found.has_only_modules)
        return self.files.keys() - reachable((*paths, *global_files), seen)

    def without(self, paths: Set[str]) -> "Program":
        """Return the program with these files taken out. At least one other has to remain."""
        files = {path: source for path, source in self.files.items() if path not in paths}
        first, *others = [path for path in self.inputs if path in files] or [min(files)]
        libraries = (
            replace(each, files=tuple(path for path in each.files if path in files))
            for each in self.library_projects
        )
        return replace(
            self,
            path=first,
            files=files,
            companions=tuple(others),
            visible=tuple(path for path in self.visible if path in files),
            library_projects=tuple(each for each in libraries if each.files),
        )

    def split_by_options(
        self, declarations: Sequence[Declaration]
    ) -> list[tuple["Program", list[Declaration]]]:
        """Return the programs that verify these declarations: a library's have its own options."""
        parts, rest = [], list(declarations)
        for library in self.library_projects:
            if own := [d for d in rest if d.file in library.files]:
                rest = [d for d in rest if d not in own]
                others = tuple(each for each in self.library_projects if each != library)
                alone = replace(self, options=library.options, library_projects=others)
                parts.append((alone.without(self._users_of_libraries()), own))
        parts += [(self, rest)] if rest or not parts else []
        return [(part.verifying_only(d.file for d in own), own) for part, own in parts]

    def _users_of_libraries(self) -> set[str]:
        own = (path for each in self.library_projects for path in each.files)
        return self.files.keys() - reachable(own, lambda p: self._includes(p) & self.files.keys())

    def _includes(self, path: str) -> set[str]:
        return {path_from(path, each.target) for each in self.outlines[path].includes}

    def get(self, qualified_name: str) -> Declaration | None:
        return self._by_name.get(qualified_name)

    def nearest(self, qualified_name: str) -> Declaration | None:
        """Return the declaration of a name, or what inherits it if it is not written out."""
        while qualified_name and qualified_name not in self._by_name:
            qualified_name = qualified_name.rpartition(".")[0]
        return self.get(qualified_name)

    def find(self, name: str) -> Declaration:
        """The one declaration that a person means by a name, qualified as far as they chose."""
        found = named(self.outline.declarations, name) or named(self.declarations, name)
        return the_one(found, name, self.declarations)

    @cached_property
    def _by_name(self) -> Mapping[str, Declaration]:
        # An import shares its name with the module that it names.
        return {d.qualified_name: d for d in self.declarations if _can_be_named(d)}


def named(declarations: tuple[Declaration, ...], name: str) -> list[Declaration]:
    """Declarations with exactly this qualified name, or else with one that ends in it."""
    name = name.replace(".constructor", f".{UNNAMED_CONSTRUCTOR}")
    candidates = [d for d in declarations if _can_be_named(d)]
    exact = [d for d in candidates if d.qualified_name == name]
    return exact or [d for d in candidates if d.qualified_name.endswith(f".{name}")]


def the_one(found: list[Declaration], name: str, among: tuple[Declaration, ...]) -> Declaration:
    """Return the only match for a name. Raises LemmabotError, with advice, if there is not one."""
    if len(found) == 1:
        return found[0]
    if found:
        choices = ", ".join(f"{d.qualified_name} ({d.file}:{d.line})" for d in found)
        raise LemmabotError(f"{name} is ambiguous. Name one of: {choices}.")
    callables = [d for d in among if d.kind.is_callable]
    spellings = [d.qualified_name if "." in name else d.name for d in callables]
    advice = did_you_mean(name, spellings)
    if not advice and callables:
        advice = f" Declared are: {', '.join(d.qualified_name for d in callables[:20])}."
    raise LemmabotError(f"There is no declaration named {name}.{advice}")


def _can_be_named(declaration: Declaration) -> bool:
    return declaration.kind not in (DeclarationKind.IMPORT, DeclarationKind.EXPORT)
