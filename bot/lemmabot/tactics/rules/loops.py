"""Prove a `forall` over a range with a loop, so that each position can use the one before."""

from dataclasses import replace

from lemmabot.analysis.resolver import Local
from lemmabot.analysis.types import INT
from lemmabot.dafny.syntax.nodes import Binary, Expression
from lemmabot.dafny.syntax.scopes import substitute
from lemmabot.dafny.syntax.walk import conjuncts
from lemmabot.tactics.candidate import INDENT, Line, indented
from lemmabot.tactics.hints.case import Case, Hole, Outline
from lemmabot.tactics.hints.hint import ANYWHERE, fact, written
from lemmabot.tactics.logic import terms
from lemmabot.tactics.logic.linear import plus
from lemmabot.tactics.logic.ranges import Range, nested_ranges
from lemmabot.tactics.rules.quantifiers import quantifiers


def in_a_loop(case: Case) -> Outline:
    """Return the loop for the first such claim; nothing if there is none."""
    found = (pair for claim in case.claims for pair in quantifiers(case, claim))
    for goal in (each for each, place in found if each.kind == "forall" and place == ANYWHERE):
        match terms.rename_bound(goal, case.words.formals.keys()):
            case [name], Binary("==>", limits, claim):
                if split := nested_ranges([name], conjuncts(limits)):
                    return _loop(case, split[0][0], terms.implies(terms.conjoin(split[1]), claim))
    return []


def _loop(case: Case, whole: Range, claim: Expression) -> Outline:
    index, _ = case.declaring({whole.variable: Local(0, INT)}).new_variable("next", "position")
    done = terms.for_all([whole.variable], replace(whole, high=index).holds(), claim)
    step = case.declaring({index.name: Local(0, INT)}).assuming(whole.holds(index))
    before, now = (substitute(claim, {whole.variable: plus(index, by)}) for by in (-1, 0))
    return [
        Line(f"var {index.name} := {written(whole.low)};"),
        Line(f"while {index.name} < {written(whole.high)}"),
        Line(f"{INDENT}invariant {written(terms.between(whole.low, index, whole.high))}"),
        Line(f"{INDENT}invariant {written(done)}"),
        Line("{"),
        *indented(step.lines([fact(before, ANYWHERE, Binary("<", whole.low, index))])),
        Hole(step.showing(now), 1),
        Line(f"{INDENT}{index.name} := {index.name} + 1;"),
        Line("}"),
    ]
