"""Measure claim checking on labelled pairs: `python -m benchmarks.claims [FOLDER] [--no-model]`.

FOLDER holds `pairs.csv` (file, lemma, expected, requirement) and the Dafny files. By default it is
`claim_pairs`, whose labels are model-labelled. A model is used when ANTHROPIC_API_KEY is set.
Nothing is cached between runs. Pairs in a file that this Dafny cannot run are listed, not scored.
"""

import argparse
import asyncio
import csv
import io
import json
import sys
import time
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from lemmabot.cache import MemoryCache
from lemmabot.claims import check_claims
from lemmabot.cli.model_settings import read_endpoint
from lemmabot.cli.settings import read_installations
from lemmabot.config import Config
from lemmabot.dafny.run.verifier import Verifier
from lemmabot.errors import LemmabotError
from lemmabot.findings import Claim, ClaimStatus, Usage
from lemmabot.llm import Model
from lemmabot.results import ClaimsRequest, ClaimsResult
from lemmabot.text import counted, read_prose
from lemmabot.tree import FileSelection, Tree
from lemmabot.verdict import blocking

OWN_PAIRS = Path(__file__).parent / "claim_pairs"

_MAPPING = "benchmark.claims.json"
_COLUMNS = {"file", "lemma", "expected", "requirement"}


@dataclass(frozen=True)
class Pair:
    file: str
    lemma: str
    requirement: str
    is_flawed: bool


@dataclass(frozen=True)
class Measurement:
    claims: dict[Pair, Claim]
    not_run: dict[str, str]
    """For each file that could not be run, the reason."""
    usage: Usage

    @property
    def caught(self) -> list[Pair]:
        return self._where(flawed=True, disputed=True)

    @property
    def misses(self) -> list[Pair]:
        return self._where(flawed=True, disputed=False)

    @property
    def false_disputes(self) -> list[Pair]:
        return self._where(flawed=False, disputed=True)

    def _where(self, *, flawed: bool, disputed: bool) -> list[Pair]:
        return [
            pair
            for pair, claim in self.claims.items()
            if pair.is_flawed == flawed and (claim.status is ClaimStatus.DISPUTED) == disputed
        ]


def read_pairs(folder: Path) -> list[Pair]:
    rows = csv.DictReader(io.StringIO(read_prose(Tree(folder).read("pairs.csv") or b"")))
    if not _COLUMNS.issubset(rows.fieldnames or ()):
        raise LemmabotError(f"{folder} needs a pairs.csv with {', '.join(sorted(_COLUMNS))}.")
    return [
        Pair(r["file"], r["lemma"], r["requirement"], r["expected"] == "disputed") for r in rows
    ]


async def measure(
    folder: Path, pairs: Sequence[Pair], verifier: Verifier, model: Model | None
) -> Measurement:
    claims: dict[Pair, Claim] = {}
    not_run: dict[str, str] = {}
    usage = Usage()
    for file in dict.fromkeys(pair.file for pair in pairs):
        own = [pair for pair in pairs if pair.file == file]
        result = await _check(folder, file, own, verifier, model)
        usage += result.usage
        refusals = (f"{f.file}:{f.line}: {f.message}" for f in blocking(result.findings))
        if reasons := [*result.breakdowns, *refusals]:
            not_run[file] = reasons[0]
        else:
            claims |= {pair: _claim_of(pair, result) for pair in own}
    return Measurement(claims, not_run, usage)


async def _check(
    folder: Path, file: str, pairs: Sequence[Pair], verifier: Verifier, model: Model | None
) -> ClaimsResult:
    entries = [{"requirement": pair.requirement, "lemmaName": pair.lemma} for pair in pairs]
    scope = FileSelection(Tree(folder, {_MAPPING: json.dumps(entries).encode()}), (_MAPPING,))
    request = ClaimsRequest(mapping=_MAPPING, dafny_file=file)
    return await check_claims(scope, Config(), verifier, MemoryCache(), model, request)


def _claim_of(pair: Pair, result: ClaimsResult) -> Claim:
    wanted = pair.requirement.split()
    named = (claim for claim in result.claims if f".{claim.name}".endswith(f".{pair.lemma}"))
    return next(claim for claim in named if claim.requirement.split() == wanted)


def summary(pairs: Sequence[Pair], found: Measurement) -> list[str]:
    lines = [f"Scored {len(found.claims)} of {counted(len(pairs), 'pair')}."]
    for file, reason in found.not_run.items():
        count = sum(pair.file == file for pair in pairs)
        lines.append(f"  NOT RUN, {counted(count, 'pair')} in {file}: {reason}")
    if not found.claims:
        return lines
    scored, flawed = len(found.claims), len(found.caught) + len(found.misses)
    right = scored - len(found.misses) - len(found.false_disputes)
    unchecked = sum(claim.status is ClaimStatus.UNCHECKED for claim in found.claims.values())
    return [
        *lines,
        f"Accuracy (disputed exactly when flawed): {right} of {scored}, {right / scored:.1%}",
        f"Neither confirmed nor disputed: {unchecked}",
        f"Flaws disputed: {len(found.caught)} of {flawed}",
        *(
            f"  {p.lemma} ({found.claims[p].basis}): {found.claims[p].explanation}"
            for p in found.caught
        ),
        f"Misses: {len(found.misses)}",
        *(f"  {pair.lemma} in {pair.file}" for pair in found.misses),
        f"False disputes: {len(found.false_disputes)} of {scored - flawed}",
        *(f"  {pair.lemma}: {found.claims[pair].explanation}" for pair in found.false_disputes),
    ]


async def run(folder: Path, *, use_model: bool) -> int:
    pairs = read_pairs(folder)
    verifier = Verifier(read_installations(), MemoryCache())
    endpoint = read_endpoint() if use_model else None
    budget = Config().budget.pull_request
    model = Model.for_run(endpoint, MemoryCache(), budget) if endpoint else None
    print(f"{await verifier.toolchain()}; {'with models' if model else 'no model, probes only'}")
    started = time.monotonic()
    found = await measure(folder, pairs, verifier, model)
    print("\n".join(summary(pairs, found)))
    print(
        f"{counted(found.usage.calls, 'model call')}, ${found.usage.cost_usd:.2f}, "
        f"{counted(verifier.runs_started, 'Dafny run')}, {time.monotonic() - started:.1f} s"
    )
    return 2 if found.not_run else 0


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", nargs="?", type=Path, default=OWN_PAIRS)
    parser.add_argument("--no-model", action="store_true")
    arguments = parser.parse_args()
    try:
        return asyncio.run(run(arguments.folder, use_model=not arguments.no_model))
    except LemmabotError as error:
        print(error, file=sys.stderr)
        return 2


if __name__ == "__main__":
    sys.exit(main())
