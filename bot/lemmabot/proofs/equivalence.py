"""Ask Dafny which edited functions still compute what they did."""

import asyncio
from collections.abc import Mapping, Sequence

from lemmabot.analysis.dependencies import Edge, dependencies
from lemmabot.analysis.probes.runner import PREFIX, Prober
from lemmabot.analysis.probes.text import renamed, without_proofs
from lemmabot.analysis.symbols import Symbol
from lemmabot.dafny.project.program import Program
from lemmabot.dafny.project.scratch import (
    add_after,
    edited,
    sibling_name,
    spell_parameters,
    type_arguments,
)
from lemmabot.dafny.source.declarations import Declaration
from lemmabot.proofs.changed_definitions import Difference, resting_on
from lemmabot.proofs.restatement import Copy, can_restate, copy_edits, new_spellings, reads_the_same

_PLAIN = frozenset(("ghost", "static", "method", "opaque", "protected"))


async def equivalent_edits(prober: Prober, differences: Sequence[Difference]) -> frozenset[Symbol]:
    """Return the base's functions that Dafny proves equal to their successors."""
    redefined = await asyncio.to_thread(_redefined, differences)
    questions = await asyncio.to_thread(_questions, redefined)
    programs = dict.fromkeys(difference.program for difference, _ in questions)
    answers = (
        _ask(prober, program, [q for q in questions if q[0].program is program])
        for program in programs
    )
    proved = frozenset[Symbol]().union(*await asyncio.gather(*answers))
    return proved.union(await asyncio.to_thread(_inherited, redefined, proved))


def _inherited(redefined: Mapping[Symbol, Difference], proved: frozenset[Symbol]) -> list[Symbol]:
    """What is proved of a module's function holds in each module that refines it."""
    return [
        old
        for old, each in redefined.items()
        if old.is_inherited and Symbol.of(old.declaration) in proved
        if (now := each.successor(old))
        and now.declaration == each.history.later.get(old.declaration)
        if reads_the_same(each, old.declaration, old, now)
    ]


def _redefined(differences: Sequence[Difference]) -> dict[Symbol, Difference]:
    """Return each redefined symbol with the first contract that rests on it."""
    return {old: each for each in reversed(differences) for old in each.redefined}


def _questions(redefined: Mapping[Symbol, Difference]) -> list[Copy]:
    """An inherited function is asked about in the module where it is written."""
    users = {Symbol.of(old.declaration): each for old, each in redefined.items()}
    edits = ((each, old) for old, each in users.items() if each.is_edited(old))
    return [(each, old) for each, old in edits if _can_be_asked(each, old)]


def _can_be_asked(difference: Difference, old: Symbol) -> bool:
    now = difference.successor(old)
    if now is None or now.is_inherited or not old.declaration.kind.is_function:
        return False
    before, after = difference.old.prints, difference.new.prints
    return (
        all(d.body and d.modifiers <= _PLAIN for d in (old.declaration, now.declaration))
        and before.contract(old).signature == after.contract(now).signature
        and before.defaults(old) == after.defaults(now)
        and now.declaration not in after.renaming.positions
        and can_restate(difference, _copied_for(difference, old), contract=False)
    )


def _copied_for(difference: Difference, function: Symbol) -> list[Symbol]:
    beneath = dependencies(difference.old.program).closure([function], Edge.VALUE)
    return resting_on(difference.old.program, filter(difference.is_edited, beneath), beneath)


async def _ask(prober: Prober, program: Program, questions: Sequence[Copy]) -> set[Symbol]:
    places = {old: now.declaration for each, old in questions if (now := each.successor(old))}
    names = {old: f"{PREFIX}Same{at}" for at, old in enumerate(places)}
    probes = {old: sibling_name(places[old], name) for old, name in names.items()}

    def build(batch: Sequence[Copy]) -> tuple[Program, list[str]]:
        copies = [(each, s) for each, old in batch for s in _copied_for(each, old)]
        spellings = new_spellings(copies, (each for each, _ in batch))
        edits = [*without_proofs(program), *copy_edits(copies, spellings)]
        for _, old in batch:
            text = _same_values(old.declaration, places[old].name, names[old], spellings)
            edits.append(add_after(places[old], text))
        return edited(program, edits), [probes[old] for _, old in batch]

    proved = await prober.proved(questions, build)
    return {old for old, probe in probes.items() if probe in proved}


def _same_values(old: Declaration, successor: str, name: str, spellings: Mapping[str, str]) -> str:
    arguments = f"{type_arguments(old)}({', '.join(p.name for p in old.parameters)})"
    header = f"lemma {name}{old.type_parameters}({spell_parameters(old.parameters, ghosts=False)})"
    clauses = (c.text for c in old.clauses if c.keyword in ("requires", "decreases"))
    before = renamed("\n".join([header, *clauses, f"ensures {old.name}{arguments}"]), spellings)
    static = "static " if "static" in old.modifiers else ""
    return f"{static}{before} == {successor}{renamed(arguments, spellings)}\n{{}}"
