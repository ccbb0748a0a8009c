"""Use an induction principle: a lemma that concludes `p(n)` for a predicate that it is given."""

from collections.abc import Iterator, Sequence
from itertools import islice

from lemmabot.dafny.syntax import nodes
from lemmabot.dafny.syntax.nodes import Call, Expression, Name, Variable
from lemmabot.dafny.syntax.scopes import fresh_name, substitute
from lemmabot.dafny.syntax.walk import conjuncts
from lemmabot.tactics.hints.case import Case, Rule
from lemmabot.tactics.hints.hint import Hint
from lemmabot.tactics.hints.lemma_index import Lemma, LemmaIndex
from lemmabot.tactics.hints.vocabulary import Vocabulary
from lemmabot.tactics.logic import terms
from lemmabot.tactics.rules.calls import likely_uses


def principle(rank: int, bundle: int = 0) -> Rule:
    """Take one such call, after one lemma with the general facts that its step will need."""

    def rule(case: Case) -> list[Hint]:
        calls = list(islice(_calls(case.words, case.index(), terms.conjoin(case.claims)), rank + 1))
        bundles = (use.hint for use in case.once(likely_uses) if use.lemma.is_bundle)
        specific = [each for each in bundles if getattr(each.term, "arguments", ())]
        return [*specific[bundle:][:1], calls[rank]] if calls[rank:] else []

    return rule


def _calls(words: Vocabulary, index: LemmaIndex, claim: Expression) -> Iterator[Hint]:
    """Yield a call for each principle and each number in the claim, the last number first."""
    numbers = [
        Name(name)
        for name in reversed(list(words.itself.values))
        if words.kind_of(Name(name)) == "int" and terms.mentions(claim, [name])
    ]
    divisors = [
        part.right
        for part in terms.subexpressions(claim)
        if isinstance(part, nodes.Binary) and part.operator in ("/", "%") and part.right in numbers
    ]
    for number in (each for each in numbers if each not in divisors):
        for lemma in index.lemmas:
            if (roles := _roles(lemma)) and index.is_usable(lemma.symbol):
                values = {roles[0]: _as_predicate(words, claim, number), roles[1]: number}
                others = [name for name in lemma.unknowns if name not in values]
                if len(others) <= min(len(divisors), 1):
                    values |= dict(zip(others, divisors, strict=False))
                    yield Hint("", words.call(lemma.applied(values)))


def _roles(lemma: Lemma) -> Sequence[str]:
    """Return the parameters that are the predicate and the number."""
    for conclusion in lemma.conclusions:
        match conclusion:
            case Call(Name(predicate), (Name(number),)) if {
                predicate,
                number,
            } <= lemma.unknowns.keys():
                return predicate, number
    return ()


def _as_predicate(words: Vocabulary, claim: Expression, number: Name) -> Expression:
    variable = Name(fresh_name("u", words.formals))
    premises = [
        part for each in words.clauses(words.itself, "requires") for part in conjuncts(each)
    ]
    if words.type_of(number).name == "nat":
        premises.insert(0, nodes.Binary("<=", terms.ZERO, number))
    about = terms.conjoin(part for part in premises if terms.mentions(part, [number.name]))
    body = substitute(terms.implies(about, claim), {number.name: variable})
    return nodes.Lambda((Variable(variable.name),), body)
