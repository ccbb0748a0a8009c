"""Report compiled functions, constants and fields that a change makes ghost.

Their values stay the same, so no contract changes. But compiled code outside the repository can no
longer use them. A method that becomes ghost is a contract change.
"""

from collections.abc import Mapping

from lemmabot.analysis.history import History
from lemmabot.dafny.project.program import Program
from lemmabot.dafny.run.verifier import Verifier
from lemmabot.dafny.source.declarations import Declaration
from lemmabot.findings import Finding, Kind, Weight
from lemmabot.iterables import by_key
from lemmabot.proofs.findings import about, about_file
from lemmabot.text import some_of

_VALUES = ("function", "predicate", "const", "var")


async def made_ghost(
    verifier: Verifier, programs: Mapping[Declaration, Program], history: History
) -> list[Finding]:
    """Note those that now say `ghost`. Where `{:options}` did it, ask for an acceptance."""
    by_options, by_keyword = [], []
    for now, program in programs.items():
        before = history.earlier.get(now)
        if before is None or now.kind not in _VALUES or before.declaration.kind not in _VALUES:
            continue
        old, backend = before.declaration, await verifier.backend(program)
        is_ghost = backend.dialect(program).is_ghost
        if not is_ghost(now):
            continue
        if (old.kind, old.modifiers) == (now.kind, now.modifiers) and not old.by_method:
            if not is_ghost(old):  # an edit to the project's own options is reported as such
                by_options.append((now.file, now.qualified_name))
        elif not backend.dialect(before.program).is_ghost(old):
            by_keyword.append((now.file, now))
    findings = [
        about_file(path, f"A module's `{{:options}}` make {some_of(names)} ghost.", names)
        for path, names in by_key(by_options).items()
    ]
    return [*findings, *map(_note, by_key(by_keyword).values())]


def _note(declarations: list[Declaration]) -> Finding:
    first, *others = declarations
    names = [declaration.qualified_name for declaration in declarations]
    too = f" The same goes for {some_of(names[1:])}." if others else ""
    message = f"It became ghost, so compiled code can no longer use it.{too}"
    return about(first, Kind.CONTRACT_CHANGE, Weight.NOTE, message, ("ghost", first.file, names))
