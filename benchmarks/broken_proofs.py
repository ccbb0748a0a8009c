"""Explain and mend what edits to real files break: `python -m benchmarks.broken_proofs FILE…`.

Each case edits one function of a file, and harmlessly rewrites another that the same lemmas see.
Making the function opaque leaves every lemma true. Changing an operator or a number may not, so a
lemma about that function counts as false unless it is mended: the share of counterexamples is a
floor. An edit that breaks the function itself is left out.

With `--commits N`, those of the files' last commits that edit a function are replayed too, without
their changes to proofs. Those lemmas are true, and which edit broke them is not known.
"""

import random
import re
import subprocess
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import Annotated

import typer

from benchmarks.harness import Jobs, cold_engine, share, side_by_side
from lemmabot import pipeline
from lemmabot.analysis.program import analysis_of
from lemmabot.config import Config
from lemmabot.dafny.project.load import load_program
from lemmabot.dafny.project.program import Program
from lemmabot.dafny.project.scratch import Edit, edited
from lemmabot.dafny.source.declarations import Declaration, DeclarationKind
from lemmabot.dafny.source.file import SourceFile, Span
from lemmabot.dafny.source.lexer import Token
from lemmabot.dafny.source.outline import outline
from lemmabot.findings import Kind, TargetStatus
from lemmabot.results import SynthesisRequest
from lemmabot.tree import FileSelection, Tree

_MUTATIONS = {"<=": "<", ">": ">=", ">=": ">", "0": "1", "1": "2", "!=": "==", "true": "false"}
_MOST_USERS = 6
_MOST_REPAIRS = 3


@dataclass(frozen=True)
class Case:
    path: Path
    base: bytes
    head: bytes
    cause: str
    """Empty if it is not known."""
    stays_true: bool


async def measure(case: Case) -> Counter[str]:
    name, engine = case.path.name, cold_engine()
    base, head = (Tree(case.path.parent, {name: text}) for text in (case.base, case.head))
    scope = FileSelection(head, (name,), base)
    proofs = await pipeline.check_proofs(engine, scope)
    if any(
        each.new and each.kind is Kind.ERROR and each.name == case.cause for each in proofs.findings
    ):
        return Counter()
    broken = [each for each in proofs.broken if each.file == name][:_MOST_REPAIRS]
    repairs = await pipeline.synthesize(engine, scope, SynthesisRequest(broken=tuple(broken)))
    mended = {each.name for each in repairs.operations if each.status is TargetStatus.VERIFIED}
    causes = {each.name: each.breakage.edits for each in proofs.findings if each.breakage}
    program = load_program(head, Config(), name)
    lemmas = {d.qualified_name: d for d in program.declarations if d.kind is DeclarationKind.LEMMA}
    counts = Counter[str]()
    for proof in broken:
        lemma = lemmas.get(proof.name)
        is_apart = lemma is not None and program.get(case.cause) not in analysis_of(program).reach(
            lemma
        )
        is_true = case.stays_true or is_apart or proof.name in mended
        kind = "false" if not is_true else "true" if case.cause else "replayed"
        if kind == "false" and lemma is None:
            kind = "other"
        counts.update([kind, *[f"{kind} refuted"] * proof.is_false])
        counts.update([f"{kind} mended"] * (proof.name in mended))
        counts.update(
            ["caused", *["named"] * (causes[proof.name] == (case.cause,))] * bool(case.cause)
        )
    return counts


def edits_of(path: Path, chance: random.Random, *, opaque: bool) -> Iterator[Case]:
    program = load_program(Tree(path.parent), Config(), path.name)
    own = program.outline.declarations
    seen = [
        set(analysis_of(program).reach(d))
        for d in own
        if d.kind is DeclarationKind.LEMMA and d.body
    ]
    users = Counter(d for each in seen for d in each)
    functions = [d for d in own if d.kind.is_function and d.body and 0 < users[d] <= _MOST_USERS]
    chance.shuffle(functions)
    for position, function in enumerate(functions):
        beside = (
            d for each in seen if function in each for d in own if d in each and d != function
        )
        harmless = [
            _wrapped(d) for d in islice((d for d in beside if d.kind.is_function and d.body), 1)
        ]
        tokens = _mutable_tokens(function)
        stays_true = not tokens or (opaque and position % 3 == 0)
        if stays_true and not opaque:
            continue
        if stays_true:
            edit = Edit(path.name, Span(function.span.start, function.span.start), "opaque ")
        else:
            token = chance.choice(tokens)
            edit = Edit(path.name, Span(token.start, token.end), _MUTATIONS[token.text])
        head = edited(program, [edit, *harmless]).source.raw
        yield Case(path, program.source.raw, head, function.qualified_name, stays_true)


def _mutable_tokens(function: Declaration) -> list[Token]:
    """Leaves out the lines where an edit is likely to break an index or termination."""
    source, risky = function.source, re.compile(rf"::|\b{re.escape(function.name)}\(|\w\[|\|\w+\|")
    tokens = (token for token in function.body_tokens if token.text in _MUTATIONS)
    return [t for t in tokens if not risky.search(source.line_text(source.line_of(t.start)))]


def _wrapped(function: Declaration) -> Edit:
    assert function.body is not None
    inside = function.source.slice(function.body)[1:-1]
    return Edit(function.file, function.body, f"{{ var unused := 0; {inside}\n}}")


def commits_of(path: Path, count: int) -> Iterator[Case]:
    def git(*arguments: str) -> bytes:
        return subprocess.run(
            ["git", *arguments], cwd=path.parent, capture_output=True, check=False
        ).stdout

    for commit in git("log", f"-{count}", "--format=%H", "--", path.name).decode().split():
        base, head = (git("show", f"{at}:./{path.name}") for at in (f"{commit}^", commit))
        before, after = (SourceFile(path.name, raw) for raw in (base, head))
        proofs = {
            d.qualified_name: d.body for d in outline(before).declarations if d.kind == "lemma"
        }
        undone = [
            Edit(path.name, lemma.body, before.slice(old))
            for lemma in outline(after).declarations
            if lemma.body and (old := proofs.get(lemma.qualified_name))
            if before.slice(old) != after.slice(lemma.body)
        ]
        if undone and not _definitions(before) <= _definitions(after):
            head = edited(Program.of(after), undone).source.raw
            yield Case(path, base, head, "", stays_true=True)


def _definitions(source: SourceFile) -> set[tuple[str, ...]]:
    functions = (d for d in outline(source).declarations if d.kind.is_function)
    return {tuple(token.text for token in function.own_tokens) for function in functions}


def main(
    files: Annotated[list[Path], typer.Argument(exists=True, dir_okay=False)],
    edits: Annotated[int, typer.Option(help="Edits of each file.")] = 6,
    commits: Annotated[int, typer.Option(help="Commits of each file to replay.")] = 0,
    opaque: Annotated[bool, typer.Option(help="Also make functions opaque.")] = True,
    jobs: Jobs = 1,
) -> None:
    chance = random.Random(0)
    made = (edits_of(path.resolve(), chance, opaque=opaque) for path in files)
    cases = [case for of_one_file in made for case in islice(of_one_file, edits)]
    cases += [case for path in files if commits for case in commits_of(path.resolve(), commits)]
    total = Counter[str]()
    for case, counts in zip(cases, side_by_side(measure, cases, jobs), strict=True):
        total += counts
        print(case.path.name, case.cause or "a commit", dict(counts), flush=True)
    broken = total["true"] + total["false"] + total["replayed"] + total["other"]
    print(f"{broken} broken proofs in {len(cases)} changes.")
    print(f"The edit was named exactly: {share(total['named'], total['caused'])}.")
    print(
        f"Presumed false, with a counterexample: {share(total['false refuted'], total['false'])}."
    )
    print(f"True, with a counterexample: {total['true refuted'] + total['replayed refuted']}.")
    print(f"True after an edit, and mended: {share(total['true mended'], total['true'])}.")
    print(f"True after a commit, and mended: {share(total['replayed mended'], total['replayed'])}.")


if __name__ == "__main__":
    typer.run(main)
