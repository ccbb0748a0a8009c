"""Read Dafny's translation of a program into Boogie, where every name and clause is written out.

Nothing here uses `analysis` but for the list of declared names, so it can judge that layer.
"""

import re
import subprocess
import tempfile
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from functools import cache
from pathlib import Path

from lemmabot.analysis.program import analysis_of
from lemmabot.analysis.symbols import Symbol
from lemmabot.dafny.project.options import flags
from lemmabot.dafny.project.program import Program
from lemmabot.dafny.run.toolchain import Toolchain
from lemmabot.dafny.source.declarations import Declaration
from lemmabot.dafny.source.file import SourceFile

_ITEM = re.compile(
    r"^(?=procedure |implementation |axiom |function |const |type |var |uses )", re.M
)
_COMMENT = re.compile(r'("(?:\\.|[^"\\\n])*")|//.*')
_STEERING = re.compile(r'\{:(?:[^{}"]|"(?:\\.|[^"\\])*")*\}|\d+ [<=!]+ \$FunctionContextHeight')
_TRIGGER = re.compile(r"\{[^{}]*\}")
_NUMBERING = re.compile(r"#[\d_#]+")
_DOTTED = re.compile(r"(?<![\w$#?'])[\w$#?']+(?:\.[\w$#?']+)+")
_WRAPPING = re.compile(r"^(?:\w+\$\$|\$IsA#|\$?let#|#+|(?:Tag|T)?class\.|implements\$)|#.*|\?$")
_ESCAPES = {"_": "_", "k": "'", "q": "?", "h": "#", "m": "."}
_ERROR = re.compile(r"^(?:\./)?(.+?\.dfy)\(\d+,\d+\): Error", re.M)


class Rejected(Exception):
    """Dafny does not accept the program."""

    def __init__(self, output: str) -> None:
        super().__init__(output)
        self.files = set(_ERROR.findall(output))


class Translation:
    """The Boogie text of each declaration, by its qualified name and without positions."""

    def __init__(self, program: Program, modules: Mapping[str, str]) -> None:
        self.declared = _declared_in(program)
        self._copies = {
            copy: module
            for statement in program.declarations
            if statement.kind == "import"
            for copy, module in _copies_under(program, statement, statement.qualified_name)
        }
        if modules.keys() == {""}:  # the only module's name is left out of the file's
            modules = {symbol.module: modules[""] for symbol in self.declared.values()}
        self.stated: dict[str, set[str]] = defaultdict(set)
        """Signatures and clauses."""
        self.defined: dict[str, set[str]] = defaultdict(set)
        """Axioms that give a function, constant or type its value."""
        self.derived: dict[str, set[str]] = defaultdict(set)
        """A function's postcondition, as its users get it."""
        self.checked: dict[str, set[str]] = defaultdict(set)
        """What is sent to the solver."""
        self._parsed = cache(self._parse)  # every module repeats Dafny's prelude
        self._named = cache(lambda text: set(self._owners(text)))
        full_names = _full_module_names(self.declared.values())
        for module, text in modules.items():
            for short, full in full_names.items():
                text = text.replace(f"{short.replace('.', '_m')}.", f"{full.replace('.', '_m')}.")
            self._read(full_names.get(module, module), text)

    def named_by(self, name: str) -> set[str]:
        parts = (self.stated, self.defined, self.derived, self.checked)
        return self.names_in(text for part in parts for text in part[name]) - {name}

    def reach(self, name: str) -> set[str]:
        """Return all that a declaration's proof can see."""
        return self._closure(self.named_by(name), self.stated, self.defined, self.derived) - {name}

    def guarantee(self, name: str) -> object:
        """Return what a callable promises, in a form that can be compared with another's."""
        clauses = self.stated[name]
        preconditions = {clause for clause in clauses if clause.startswith("requires")}
        if not any(clause.startswith("ensures") for clause in clauses):
            return preconditions
        beneath = self.definitions_under(self.names_in(clauses) - {name})
        return clauses, {**beneath, name: set()}, bool(self.checked[name])

    def definitions_under(self, names: set[str]) -> dict[str, set[str]]:
        return {each: self.defined[each] for each in self._closure(names, self.defined)}

    def _closure(self, starts: set[str], *parts: Mapping[str, set[str]]) -> set[str]:
        found, fresh = set[str](), starts
        while fresh:
            found |= fresh
            fresh = self.names_in(t for n in fresh for part in parts for t in part[n]) - found
        return found

    def _read(self, module: str, text: str) -> None:
        is_consequence = False
        for item in _ITEM.split(text):
            owner, words = self._parsed(item)
            if owner and self.declared[owner].module == module and "{:verify false}" not in item:
                self._keep(owner, words, is_consequence=is_consequence)
            is_consequence = "// consequence axiom" in item  # a comment ends the item before

    def _parse(self, item: str) -> tuple[str | None, str]:
        plain = _STEERING.sub("", _COMMENT.sub(lambda found: found[1] or "", item))
        words = " ".join(_NUMBERING.sub("", plain).split()).rstrip(" }")
        trigger = _TRIGGER.search(words) if words.startswith("axiom") else None
        return next(self._owners((trigger[0] if trigger else "") + words), None), words

    def _keep(self, owner: str, words: str, *, is_consequence: bool) -> None:
        is_function = self.declared[owner].declaration.kind.is_function
        if words.startswith("implementation"):
            if is_function or "Impl$$" in words:
                self.checked[owner].add(words)
        elif words.startswith("procedure"):
            if re.match(r"procedure " + ("CheckWellformed" if is_function else r"\w*Call"), words):
                clauses = map(str.strip, _TRIGGER.sub("", words).split(";"))
                self.stated[owner].update(c for c in clauses if "#canCall" not in c or "||" in c)
        elif "#requires(" in words.partition("}")[0]:
            self.stated[owner].add(f"requires {_TRIGGER.sub('', words)}")
        else:
            (self.derived if is_consequence else self.defined)[owner].add(_TRIGGER.sub("", words))

    def names_in(self, texts: Iterable[str]) -> set[str]:
        return {name for text in texts for name in self._named(text)}

    def _owners(self, text: str) -> Iterator[str]:
        """Yield the declaration behind each of Boogie's names. A constructor counts as its type."""
        for word in _DOTTED.findall(text):
            parts = _WRAPPING.sub("", word).split(".")
            name = ".".join(filter(None, map(_unmangled, parts)))
            copy, mark, rest = name.partition(".Abs.")
            # The path of such a copy is escaped twice.
            name = self._copies.get(_unmangled(copy), "") + f".{rest}" if mark else name
            is_part = "_default" not in word
            candidates = (name, name.rpartition(".")[0]) if is_part else (name,)
            if found := next((each for each in candidates if each in self.declared), None):
                yield found


def _copies_under(program: Program, statement: Declaration, path: str) -> Iterator[tuple[str, str]]:
    """`import P : Policy` makes a copy of Policy, which Dafny calls P.Abs, and of its imports."""
    for module in analysis_of(program).symbols.imported_by(statement):
        yield path, module
        for inner in program.declarations:
            is_own = inner.kind == "import" and inner.qualified_name == f"{module}.{inner.name}"
            if is_own and any(token.text == ":" for token in inner.tokens):
                yield from _copies_under(program, inner, f"{path}.{inner.name}")


def _full_module_names(declared: Iterable[Symbol]) -> dict[str, str]:
    """Once it has an export set, Dafny leaves the A out of a nested `module A.B`."""
    modules = {symbol.module for symbol in declared}
    nested = (module.split(".") for module in modules if module.count(".") > 1)
    found = {f"{parts[0]}.{parts[-1]}": ".".join(parts) for parts in nested}
    return {short: full for short, full in found.items() if short not in modules}


def _unmangled(part: str) -> str:
    if part in ("_module", "__default", "_default"):
        return ""
    return re.sub(r"_([_kqhm])", lambda found: _ESCAPES[found[1]], re.sub(r"^_\d+_", "", part))


def _declared_in(program: Program) -> dict[str, Symbol]:
    """Return the types, constants, fields and callables, inherited ones too."""
    modules = ["", *(d.qualified_name for d in program.declarations if d.kind == "module")]
    found = (
        symbol for module in modules for symbol in analysis_of(program).symbols.contents(module)
    )
    wanted = (s for s in found if s.declaration.kind not in ("module", "import", "export"))
    return {symbol.qualified_name: symbol for symbol in wanted}


def translate(toolchain: Toolchain, program: Program) -> Translation:
    """Raises Rejected if the program does not resolve."""
    argv = [toolchain.executable, "/noVerify", "/compile:0", "/print:out.bpl"]
    if not toolchain.is_legacy:
        argv[1:] = ["verify", "--bprint=out.bpl", "--boogie", "-proc:none"]
        argv += [f"--solver-path={toolchain.solver}"]
    # Opacity and the kind of arithmetic change how a clause is spelled, and not what it means.
    options = {**program.options, "default-function-opacity": "opaque", "allow-warnings": True}
    options["disable-nonlinear-arithmetic"] = True
    argv += [*flags(options, toolchain.version), *["--allow-warnings"] * (not toolchain.is_legacy)]
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        for path, source in program.files.items():
            (folder / path).parent.mkdir(parents=True, exist_ok=True)
            (folder / path).write_bytes(source.raw)
        argv = [*dict.fromkeys(argv), *program.files]
        done = subprocess.run(
            argv, cwd=folder, env=toolchain.environment, capture_output=True, text=True, check=False
        )
        if done.returncode:
            raise Rejected(done.stdout + done.stderr)
        modules = {_unmangled(path.stem[4:]): path.read_text() for path in folder.glob("out*.bpl")}
    return Translation(program, modules)


def translate_readable(
    toolchain: Toolchain, texts: Mapping[str, str]
) -> tuple[Program, Translation]:
    """Translate unrelated files in one run, leaving out those that Dafny rejects."""
    program = in_modules(texts)
    try:
        return program, translate(toolchain, program)
    except Rejected as rejected:
        if not texts.keys() > rejected.files > set():
            raise
        kept = {path: text for path, text in texts.items() if path not in rejected.files}
        return translate_readable(toolchain, kept)


def in_modules(texts: Mapping[str, str]) -> Program:
    """Return one program of unrelated files, each wrapped in a module that is named after it."""
    files = {
        path: SourceFile.from_text(path, f"module {path.removesuffix('.dfy')} {{\n{text}\n}}\n")
        for path, text in texts.items()
    }
    first, *others = files
    return Program(first, files, tuple(others))
