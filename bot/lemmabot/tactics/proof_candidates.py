"""From a lemma to the proofs worth asking Dafny about, best first. Each is made when it is due."""

from collections.abc import Iterator
from itertools import chain, zip_longest

from lemmabot.dafny.project.program import Program
from lemmabot.dafny.source.declarations import Declaration, DeclarationKind
from lemmabot.tactics.candidates import Candidate, Goal, candidate_of, distinct
from lemmabot.tactics.emit.plan import Confidence
from lemmabot.tactics.emit.render import body_lines
from lemmabot.tactics.hints.hint import written
from lemmabot.tactics.hints.proofs import Prover
from lemmabot.tactics.hints.vocabulary import Vocabulary
from lemmabot.tactics.lemmas.prove import lemma_plans

_LONGEST_LINE = 300


def is_proof(target: Declaration) -> bool:
    """Return whether its body has nothing to compute."""
    return target.kind is DeclarationKind.LEMMA and not target.results


def proofs_for(goal: Goal) -> Iterator[Candidate]:
    """Yield the empty proof; then, in turns, two made of hints and one from a scheme."""
    planned = (candidate_of(plan, plan.steps) for plan in lemma_plans(goal.context, goal.target))
    planned = (c for c in planned if all(len(line.text) <= _LONGEST_LINE for line in c.lines))
    hinted = _hinted(goal.context.scope.words)
    turns = chain.from_iterable(zip_longest(planned, hinted, hinted))
    yield from distinct(filter(None, chain([next(planned)], turns)))


def _hinted(words: Vocabulary) -> Iterator[Candidate]:
    prover = Prover(words)
    own = (
        Candidate(body_lines(proof.steps), proof.tactic, Confidence.IMPLIED, proof.decreases)
        for proof in prover.proofs()
    )
    for position, candidate in enumerate(own):
        yield candidate
        if position == 7:
            yield from (
                Candidate(lines, "a neighbour's proof", Confidence.IMPLIED)
                for lines in prover.borrowed()
            )


def likely_lemma_calls(program: Program, target: Declaration, most: int) -> dict[str, Declaration]:
    """Return the text of the best calls for a proof of the target, each with its lemma."""
    try:
        uses = Prover(Vocabulary(program, target), follows_body=True).likely_uses[:most]
    except RecursionError:
        return {}
    return {f"{written(use.hint.term)};": use.lemma.symbol.declaration for use in uses}
