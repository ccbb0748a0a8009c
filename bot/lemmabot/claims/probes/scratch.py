"""Put probes into a scratch copy of a program, each beside the declaration that it is about.

The copy has no bodies of methods or lemmas, so a broken proof cannot stop a probe. To hide the
functions it drops their bodies and their own clauses, and the constraints of declared types: a
fact that follows from one of those is a fact about the code, and must not pass for a trivial one.
"""

from collections import defaultdict
from collections.abc import Iterator, Mapping

from lemmabot.claims.probes.build import Probe
from lemmabot.dafny.declarations import Declaration, DeclarationKind
from lemmabot.dafny.program import Program
from lemmabot.dafny.source import LINE_END, Span

Edit = tuple[Span, str]


def scratch_copy(program: Program, probes: Mapping[str, Probe], *, hide: bool) -> Program:
    """`probes` are by the name to give them."""
    edits: dict[str, list[Edit]] = defaultdict(list)
    for declaration in program.declarations:
        edits[declaration.file] += _hiding(declaration) if hide else ()
        edits[declaration.file] += _without_proof(declaration)
    for name, probe in probes.items():
        subject = probe.contract.declaration
        end = subject.span.end
        edits[subject.file].append((Span(end, end), f"\n{probe.text(name)}\n"))
    for path, changes in edits.items():
        source = program.files[path]
        pieces, position = [], 0
        for span, text in sorted(changes, key=lambda change: change[0]):
            # A lone CR that met the LF of a probe would join two lines.
            pieces += [LINE_END.sub("\n", source.text[position : span.start]), text]
            position = span.end
        program = program.with_source(source.with_text("".join(pieces) + source.text[position:]))
    return program


def _without_proof(declaration: Declaration) -> Iterator[Edit]:
    if declaration.body and declaration.kind.is_callable and not declaration.kind.is_function:
        yield declaration.body, ""


def _hiding(declaration: Declaration) -> Iterator[Edit]:
    if declaration.kind.is_function:
        yield from ((c.span, "") for c in declaration.clauses if c.keyword != "reads")
        yield from ((a.span, "") for a in declaration.attributes if a.name.lower() == "fuel")
        if declaration.body:
            yield Span(declaration.body.start, declaration.span.end), ""
    elif declaration.kind in (DeclarationKind.TYPE, DeclarationKind.NEWTYPE):
        bar = next((token for token in declaration.header_tokens if token.text == "|"), None)
        if bar:
            yield from (
                (a.span, "") for a in declaration.attributes if a.name.lower() == "nativetype"
            )
            # The constraint stays in the text, since the base type may be inferred from it.
            yield Span(bar.end, bar.end), " if true then true else"
