"""Halve the cost of proofs that are dear, or whose result or cost swings with the seed."""

import asyncio
from collections.abc import Sequence
from dataclasses import replace
from math import inf

from lemmabot.config import Config
from lemmabot.dafny.run.verifier import Verifier
from lemmabot.dafny.source.declarations import Declaration
from lemmabot.errors import LemmabotError
from lemmabot.findings import Proof
from lemmabot.proofs.costs import NEGLIGIBLE, swings
from lemmabot.results import SynthesisResult
from lemmabot.tree import FileSelection, is_dafny
from lemmabot.upgrades.cure import Cure
from lemmabot.upgrades.measure import key_of, measure, survey
from lemmabot.workbench.locate import find_declaration


async def stabilize(
    scope: FileSelection, verifier: Verifier, cure: Cure, names: Sequence[str]
) -> SynthesisResult:
    """Work on the named proofs, or else on all in the scope's files that need it."""
    config = cure.config
    named = await asyncio.to_thread(lambda: [_find(name, scope, config) for name in names])
    present = (path for path in scope.dafny_paths if scope.head.read(path) is not None)
    paths = tuple(dict.fromkeys(declaration.file for declaration in named) or present)
    files = FileSelection(scope.head, paths)
    first = await cure.measuring("Measuring the proofs", survey(files, config, verifier, named))
    toolchains = [await verifier.toolchain(program) for program in first.programs]
    if old := next((each for each in toolchains if each.version < (4,)), None):
        raise LemmabotError(f"{old} does not say what a proof costs. Use Dafny 4.")
    keys = [*map(key_of, named)] or [key for key in first.proofs if key[0] in paths]
    seeded = [verifier.using(seed=seed) for seed in range(1, config.proofs.seeds + 1)]
    runs = asyncio.gather(*(measure(each, first.programs, keys) for each in seeded))
    others = await cure.measuring("Measuring the proofs under other seeds", runs)
    cure = replace(cure, verifiers=[verifier, *seeded], programs=first.programs)
    for key in (key for key in dict.fromkeys(keys) if key in others[0]):
        before = [first.proofs.get(key, Proof("proved", 0)), *(each[key] for each in others)]
        if named or _needs_it(before, config):
            cure.add(key, before, *_goal(before))
    used = tuple(dict.fromkeys(map(str, toolchains)))
    return replace(await cure.run(), breakdowns=tuple(first.breakdowns), toolchains=used)


def _find(name: str, scope: FileSelection, config: Config) -> Declaration:
    """On a pull request, a dear proof may stand in a file that the change only affects."""
    paths = filter(is_dafny, scope.head.paths if scope.base else scope.paths)
    found = find_declaration(scope.head, config, name, paths)
    if not (found.kind.is_callable and found.body):
        raise LemmabotError(f"{name} has no proof. Name a lemma, method or function with a body.")
    return found


def _needs_it(proofs: Sequence[Proof], config: Config) -> bool:
    """A proof that no seed finds is broken, which is for `--repair`."""
    costs, settings = [proof.cost for proof in proofs], config.proofs
    is_dear = max(costs) > settings.cost_limit
    return min(costs) < inf and (is_dear or swings(costs, settings.cost_growth))


def _goal(proofs: Sequence[Proof]) -> tuple[int, str]:
    """Return the most that the proof may cost afterwards, and what is wrong with it now."""
    most = max(proof.resources for proof in proofs)
    if lost := sum(proof.cost == inf for proof in proofs):  # any proof will do that is no dearer
        return max(most, NEGLIGIBLE), f"Dafny misses it under {lost} of {len(proofs)} seeds."
    return most // 2, f"Under the worst of {len(proofs)} seeds it takes {most:,} resource units."
