"""Split a goal: into the cases of a datatype, or into a `forall` statement for each quantifier."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import islice

from lemmabot.dafny.syntax import nodes
from lemmabot.dafny.syntax.nodes import Binary, Cardinality, Expression, Name, Quantifier
from lemmabot.dafny.syntax.printer import show
from lemmabot.dafny.syntax.scopes import substitute
from lemmabot.tactics.candidate import INDENT, Line, indented
from lemmabot.tactics.hints.case import Case, Hole, Outline
from lemmabot.tactics.hints.hint import Place, forall_header, written
from lemmabot.tactics.hints.spelling import is_speakable
from lemmabot.tactics.logic import terms
from lemmabot.tactics.rules.quantifiers import quantifiers

_MOST_CONSTRUCTORS = 12
_MOST_FORALLS, _MOST_PICKS = 6, 3


def by_constructors(case: Case, subject: Name) -> Outline:
    """Return a `match` on a variable; nothing if it is of no datatype, or of too large a one."""
    constructors = case.words.constructors(case.words.type_of(subject))
    if not 1 < len(constructors) <= _MOST_CONSTRUCTORS or subject.name in case.values:
        return []
    outline: list[Line | Hole] = [Line(f"match {subject.name} {{", opens_block=True)]
    for constructor in constructors:
        text, inner = case.new_arm(subject, constructor)
        outline += (Line(INDENT + text), Hole(inner, 2))
    return [*outline, Line("}")]


def no_foralls(case: Case) -> Outline:
    return [Hole(case)]


def stated_foralls(case: Case) -> Outline:
    """Introduce each `forall` of the goal. The rest comes first, so that they can use it."""
    universal = [c for c in case.claims if isinstance(c, Quantifier) and c.kind == "forall"]
    rest = case.showing(*(each for each in case.claims if each not in universal))
    blocks = (part for each in universal for part in _introduced(case, each, Place(), depth=0))
    return [Hole(rest if universal else case), *blocks]


def all_foralls(case: Case) -> Outline:
    """Also introduce those inside predicates and equations, and name what is known to exist."""
    picks, case = _picked(case, case.premises)
    found = (pair for claim in case.claims for pair in quantifiers(case, _pointwise(case, claim)))
    universal = islice(((q, place) for q, place in found if q.kind == "forall"), _MOST_FORALLS)
    blocks = (part for each, place in universal for part in _introduced(case, each, place, depth=1))
    return [*picks, Hole(case), *blocks]


def _introduced(case: Case, goal: Quantifier, place: Place, depth: int) -> Iterator[Line | Hole]:
    place, claim = place.binding(goal.variables, goal.range), goal.body
    while isinstance(claim, Binary) and claim.operator == "==>":
        place, claim = place.assuming(claim.left), claim.right
    if not all(map(is_speakable, (claim, *place.guards))):
        return
    inner = case.declaring(case.words.bound(goal)).assuming(*place.guards)
    inner = replace(inner.showing(claim), hypotheses=())
    header = forall_header(place.binders, [*map(case.shortened, place.guards)], goal.attributes)
    yield Line(f"{header}\n{INDENT}ensures {written(case.shortened(claim))}\n{{", opens_block=True)
    picks, inner = _picked(inner, place.guards) if depth else ([], inner)
    yield from indented(picks)
    yield Hole(inner, 1)
    yield Line("}")


def _pointwise(case: Case, claim: Expression) -> Expression:
    """Restate an equation or inclusion between collections as one about each element."""
    if not (isinstance(claim, Binary) and claim.operator in ("==", "<=")):
        return claim
    left, right, kind = claim.left, claim.right, case.words.kind_of(claim.left)
    if kind == "seq" and claim.operator == "==" and terms.EMPTY_SEQUENCE not in (left, right):
        index, variable = case.new_variable("i", "j", "k")
        same = terms.equal(terms.at(left, index), terms.at(right, index))
        limits = [
            terms.within(terms.ZERO, index, Cardinality(left)),
            Binary("<", index, Cardinality(right)),
        ]
        return Quantifier("forall", (variable,), terms.conjoin(limits), same)
    member, variable = case.new_variable("x", "y", "z")
    sides = [(left, right), (right, left)][: 1 + (claim.operator == "==")]
    inclusions = (
        Quantifier("forall", (variable,), Binary("in", member, small), Binary("in", member, large))
        for small, large in sides
        if small != terms.EMPTY_SET
    )
    return terms.conjoin(inclusions) if kind in ("set", "iset") else claim


def _picked(case: Case, premises: Sequence[Expression]) -> tuple[list[Line], Case]:
    """Name a witness of each `exists` among the premises, and a member of each set with one."""
    lines: list[Line] = []
    known = (pair for premise in premises for pair in quantifiers(case, _inhabited(case, premise)))
    certain = [
        q for q, place in known if q.kind == "exists" and all(map(case.is_evident, place.guards))
    ]
    for given in certain[:_MOST_PICKS]:
        types, names = case.words.bound(given), {}
        for old, local in types.items():
            names[old] = Name(case.words.fresh(old))
            case = case.declaring({names[old].name: local})
        condition = terms.rechain(substitute(terms.quantified_body(given), names))
        declared = (show(nodes.Variable(names[v.name].name, v.type)) for v in given.variables)
        text = f"var {', '.join(declared)} :| {written(case.shortened(condition))};"
        lines, case = [*lines, Line(text, guess=True)], case.assuming(condition)
    return lines, case


def _inhabited(case: Case, premise: Expression) -> Expression:
    """Restate that a set or map is not empty as an `exists`, unless a member is known."""
    match premise:
        case Binary("!=", whole, nodes.Display("set", ()) | nodes.MapDisplay(_, ())):
            pass
        case Binary("<", terms.ZERO, Cardinality(whole)):
            pass
        case _:
            return premise
    held = [
        known.right for known in case.known if isinstance(known, Binary) and known.operator == "in"
    ]
    if whole in held or case.words.kind_of(whole) not in ("set", "map"):
        return premise
    member, variable = case.new_variable("x", "y", "z")
    return Quantifier("exists", (variable,), None, Binary("in", member, whole))
