"""Put probes into a scratch copy of a program, each beside the declaration that it is about.

The copy has no bodies of methods or lemmas, so no proof can mention what is hidden. To hide the
functions it drops their bodies and their own clauses, and the constraints of declared types: a
fact that follows from one of those is a fact about the code, and must not pass for a trivial one.
"""

from collections.abc import Iterator, Mapping

from lemmabot.claims.probes.build import Probe
from lemmabot.dafny.project.program import Program
from lemmabot.dafny.project.scratch import Edit, add_after, edited, hide_function
from lemmabot.dafny.source.declarations import Declaration, DeclarationKind
from lemmabot.dafny.source.file import Span


def scratch_copy(program: Program, probes: Mapping[str, Probe], *, hide: bool) -> Program:
    """`probes` are by the name to give them."""
    edits = [edit for d in program.declarations for edit in _removals(d, hide=hide)]
    edits += [add_after(p.contract.declaration, p.text(name)) for name, p in probes.items()]
    return edited(program, edits)


def _removals(declaration: Declaration, *, hide: bool) -> Iterator[Edit]:
    kind = declaration.kind
    if kind.is_callable and not kind.is_function and declaration.body:
        yield Edit(declaration.file, declaration.body)
    elif hide and kind.is_function:
        yield from hide_function(declaration)
    elif hide and kind in (DeclarationKind.TYPE, DeclarationKind.NEWTYPE):
        yield from _unconstrained(declaration)


def _unconstrained(declared: Declaration) -> Iterator[Edit]:
    bar = next((token for token in declared.header_tokens if token.text == "|"), None)
    if bar:
        native = (a for a in declared.attributes if a.name.lower() == "nativetype")
        yield from (Edit(declared.file, attribute.span) for attribute in native)
        # The constraint stays in the text, since the base type may be inferred from it.
        yield Edit(declared.file, Span(bar.end, bar.end), " if true then true else")
