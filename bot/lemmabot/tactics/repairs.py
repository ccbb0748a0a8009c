"""Propose repairs for a body whose proof fails, the smallest edits first.

Hints go where Dafny reports an error, and the person's branches, comments and braces stay.
"""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import chain, islice, starmap, tee

from lemmabot.analysis.types import syntax_of
from lemmabot.dafny.run.result import Diagnostic
from lemmabot.dafny.source.declarations import DeclarationKind
from lemmabot.dafny.syntax import statements
from lemmabot.dafny.syntax.walk import walk
from lemmabot.gate import Answer, splice
from lemmabot.gate.indentation import unit_for
from lemmabot.tactics.batch import is_about_ensures
from lemmabot.tactics.candidate import INDENT, Candidate, Line, distinct
from lemmabot.tactics.conjectures import Conjectures
from lemmabot.tactics.hints.case import Case
from lemmabot.tactics.hints.sites import Site, sites_of
from lemmabot.tactics.hints.vocabulary import Vocabulary
from lemmabot.tactics.hints.written_proof import Insertion, proof_lines
from lemmabot.tactics.invariants.insertion import invariants_for, loop_measures
from lemmabot.tactics.invariants.likely import ALL, MANY, Tier
from lemmabot.tactics.invariants.sites import Method
from lemmabot.tactics.layout import as_text
from lemmabot.tactics.methods.bodies import Goal, problem_of
from lemmabot.tactics.proofs import proofs_for
from lemmabot.tactics.rules.measures import recursion_measures
from lemmabot.tactics.rules.stale_calls import rewritten_calls
from lemmabot.tactics.strategies import LIKELIEST, LIKELY, UNLIKELY, Strategy

_MOST_EXITS = 6
_MOST_FOR_A_NEW_BODY = 20


def repairs_for(goal: Goal, errors: Sequence[Diagnostic]) -> Iterator[Candidate]:
    target = goal.target.declaration
    if target.body is None or syntax_of(target).body is None:
        return iter(())
    is_proof = target.kind is DeclarationKind.LEMMA and not target.results
    afresh = proofs_for(goal.context.scope.program, target) if is_proof else ()
    return distinct(chain(_edits(goal, errors), afresh))


def with_proofs(goal: Goal, body: Candidate) -> Iterator[Candidate]:
    """Yield a new body with hints for its postconditions."""
    program, target = goal.context.scope.program, goal.target.declaration
    program = program.with_source(splice(program, target, Answer(as_text(body.lines))))
    words = Vocabulary(program, program.find(target.qualified_name))
    guesses = {line.text.strip() for line in body.lines if line.guess}

    def hinted(name: str, hints: Sequence[Insertion]) -> Candidate:
        lines = (
            Line(line.text, guess=True) if line.text.strip() in guesses else line
            for line in proof_lines(words.target, hints)
        )
        helpers = (line for line in body.lines if line.helper)
        return Candidate((*lines, *helpers), f"{body.tactic}, {name}", body.confidence)

    found = starmap(hinted, _hints(_failing(sites_of(Case.of(words)), None), None))
    yield from islice(distinct(found), _MOST_FOR_A_NEW_BODY)


def _edits(goal: Goal, errors: Sequence[Diagnostic]) -> Iterator[Candidate]:
    target = goal.target.declaration
    words = Vocabulary(goal.context.scope.program, target)
    sites = _failing(sites_of(Case.of(words)), errors)
    arms = [(site.offset, [Line(site.arm)]) for site in sites if site.arm]
    hints, first_hints = tee(_hints(sites, errors))

    def edited(tactic: str, *insertions: Insertion) -> Candidate:
        return Candidate(proof_lines(target, insertions), tactic)

    if target.kind is DeclarationKind.LEMMA:
        for calls in rewritten_calls(words, {error.line for error in errors}):
            lines = (_with_calls(line, calls) for line in proof_lines(target, arms))
            yield Candidate(tuple(lines), "a renamed or reordered call")
        yield edited("the old proof without its failing steps", *arms)
    loops = [n for n in walk(syntax_of(target)) if isinstance(n, statements.While | statements.For)]
    if loops and all(loop.clauses for loop in loops):  # the invariants may be all that it needs
        yield from islice(distinct(edited(name, *found) for name, found in first_hints), 2)
    method = Method(goal.context, problem_of(goal)[0])
    guesses: dict[Tier, list[Insertion]] = {}
    for mix, invariants in invariants_for(method):
        guesses[mix] = invariants
        yield from [edited("invariants", *invariants)] if invariants else ()
    few, many, every = guesses[Tier.LIKELY], guesses[MANY], guesses[ALL]
    endless = {e.line for e in errors if "terminat" in e.message or "decreases" in e.message}
    for measures in loop_measures(method, endless):
        yield from (edited("termination measures", *found, *measures) for found in (many, every))
    for measure in recursion_measures(words) if endless else ():
        clause = Line("", decreases=measure)
        yield Candidate((*proof_lines(target, few), clause), "termination measures")
    yield from (edited(name, *many, *found) for name, found in hints)


def _hints(
    sites: Sequence[Site], errors: Sequence[Diagnostic] | None
) -> Iterator[tuple[str, list[Insertion]]]:
    """Yield the name of each strategy that has hints for the sites, with those hints."""
    stages = (LIKELIEST + LIKELY, Conjectures.about), (UNLIKELY, Conjectures.of_laws)
    for strategies, conjecture in stages:
        yield from _tried(strategies, sites, list)
        if new := conjecture([site.case for site in sites]):
            yield from _tried(new.strategies, _failing(sites_of(new.start), errors), new.attached)


def _tried(
    strategies: Sequence[Strategy],
    sites: Sequence[Site],
    finish: Callable[[list[Line]], list[Line]],
) -> Iterator[tuple[str, list[Insertion]]]:
    for strategy in strategies:
        if any(proofs := [finish(strategy.proof(site.case)) for site in sites]):
            yield strategy.name, [*chain(*map(_placed, sites, proofs))]


def _failing(sites: Sequence[Site], errors: Sequence[Diagnostic] | None) -> list[Site]:
    """Return the sites of the errors. With None, those of the postconditions.

    Dafny names one path on which a postcondition fails, and it may fail on others too.
    """
    if not sites or errors == ():
        return list(sites)
    target, blamed = sites[0].case.words.target, list[Site]()
    is_exit_failing = not errors or target.kind is DeclarationKind.LEMMA
    for error in (each for each in errors or () if each.file == target.file):
        offset = error.offset_in(target.source)
        is_exit = is_about_ensures(error)
        around = [s for s in sites if s.blamed.covers(offset) and s.is_exit == is_exit]
        least = min((site.blamed.end - site.blamed.start for site in around), default=0)
        blamed += (site for site in around if site.blamed.end - site.blamed.start == least)
        is_exit_failing |= is_exit or not around
    exits = [site for site in sites if site.is_exit and is_exit_failing]
    chosen = [*blamed, *(exits if len(exits) <= _MOST_EXITS or not blamed else ())]
    return [site for site in sites if site.arm or site in chosen]


def _placed(site: Site, steps: Sequence[Line]) -> list[Insertion]:
    target = site.case.words.target
    if target.kind.is_function:  # its body can begin only with a plain call, reveal or assertion
        texts = ((s, s.plainer[0] if "\n" in s.text and s.plainer else s.text) for s in steps)
        plain = ((step, text) for step, text in texts if text.endswith(";") and not step.margin)
        steps = [replace(step, text=text, plainer=()) for step, text in plain]

    def laid_out(text: str) -> str:
        depth = (len(text) - len(text.lstrip())) // len(INDENT)
        return site.margin + unit_for(target) * depth + text.lstrip()

    lines = [*([Line(site.arm)] if site.arm else ()), *(step.changed(laid_out) for step in steps)]
    return [*([(site.brace, [])] if site.brace else ()), (site.offset, lines)] if lines else []


def _with_calls(line: Line, calls: Mapping[str, str]) -> Line:
    for old, new in calls.items():
        if old in line.text:
            return replace(line, text=line.text.replace(old, new), guess=False)
    return line
