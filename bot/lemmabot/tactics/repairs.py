"""From a body whose proof fails to the repairs worth trying, the smallest edits first."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import chain

from lemmabot.analysis.types import syntax_of
from lemmabot.dafny.run.result import Diagnostic
from lemmabot.dafny.source.declarations import Declaration
from lemmabot.dafny.syntax import statements
from lemmabot.evaluate.traces import Traces
from lemmabot.tactics.candidates import Candidate, Goal, distinct, problem_of
from lemmabot.tactics.emit.plan import Confidence, Line
from lemmabot.tactics.emit.render import INDENT
from lemmabot.tactics.hints.measures import recursion_measures
from lemmabot.tactics.hints.proofs import Prover
from lemmabot.tactics.hints.stale_calls import rewritten_calls
from lemmabot.tactics.hints.vocabulary import Vocabulary
from lemmabot.tactics.hints.written_proof import Insertion, missing_cases, proof_lines
from lemmabot.tactics.invariants.insertion import invariants_for, loop_measures
from lemmabot.tactics.invariants.likely import Boldness
from lemmabot.tactics.proof_candidates import is_proof, proofs_for


def repairs_for(goal: Goal, errors: Sequence[Diagnostic]) -> Iterator[Candidate]:
    target = goal.target.declaration
    if target.body is None or syntax_of(target).body is None:
        return iter(())
    afresh = proofs_for(goal) if is_proof(target) else ()
    return distinct(chain(_edits(goal.context.scope.words, goal, errors), afresh))


def _edits(words: Vocabulary, goal: Goal, errors: Sequence[Diagnostic]) -> Iterator[Candidate]:
    target, cases = words.target, list(missing_cases(words))

    def edited(tactic: str, *insertions: Insertion, decreases: str = "") -> Candidate:
        lines = proof_lines(target, [*insertions, *cases])
        return Candidate(lines, tactic, Confidence.IMPLIED, decreases)

    endless = {e.line for e in errors if "terminat" in e.message or "decreases" in e.message}
    problem, traces = problem_of(goal)[0], Traces(words.program, target)

    def guessed(boldness: Boldness) -> list[Insertion]:
        return list(invariants_for(goal.context, problem, traces, boldness))

    few, many = guessed(Boldness.FEW), guessed(Boldness.MANY)
    if is_proof(target):
        for calls in rewritten_calls(words, {error.line for error in errors}):
            old = edited("a renamed or reordered call")
            yield replace(old, lines=tuple(_with_calls(line, calls) for line in old.lines))
        yield edited("the old proof without its failing steps")
    yield from (edited("invariants", *found) for found in (few, many) if found)
    if mined := guessed(Boldness.MINED):
        yield edited("invariants", *mined)
    for measures in loop_measures(goal.context, endless):
        yield from (edited("termination measures", *found, *measures) for found in (many, mined))
    if endless:
        for measure in recursion_measures(words):
            yield edited("termination measures", *few, decreases=measure)
    for proof in Prover(words, follows_body=True).proofs():
        if steps := _at_the_start(target, proof.steps):
            measure = "" if words.is_recursive(words.place) else proof.decreases
            yield edited(proof.tactic, steps, *many, decreases=measure)


def _with_calls(line: Line, calls: Mapping[str, str]) -> Line:
    for old, new in calls.items():
        if old in line.text:
            return Line(line.text.replace(old, new))
    return line


def _at_the_start(target: Declaration, steps: Sequence[Line]) -> Insertion | None:
    """A function's body can begin only with a plain call, reveal or assertion."""
    assert target.body is not None
    body = syntax_of(target).body
    if isinstance(body, statements.Block):
        first = body.statements[0].start if body.statements else None
    else:
        first = body.start if body else None
        bare = (replace(s, text=(s.plainer or (s.text,))[0], plainer=()) for s in steps)
        steps = [step for step in bare if step.text.endswith(";")]
    outer = target.source.indent_at(target.span.start)
    margin = max(target.source.indent_at(first) if first else "", outer + INDENT, key=len)
    lines = [step.changed(lambda text: margin + text) for step in steps]
    return (target.body.start + 1, lines) if lines else None
