"""Dafny's own translation judges how `analysis` reads the project's test programs."""

import random
from collections import Counter
from pathlib import Path

import pytest

from benchmarks.harness import side_by_side, toolchain
from benchmarks.mutants import mutants
from benchmarks.mutation import measure
from benchmarks.readings import disagreements
from benchmarks.translation import translate, translate_readable
from lemmabot.analysis.dependencies import Dependencies
from tests.support.dafny import program_of

pytestmark = pytest.mark.slow
TESTS = Path(__file__).parents[1]

SHOP = """\
module Rules {
  type Percent = p: int | 0 <= p <= 100
  datatype Order = Order(price: nat, off: Percent)
  function Off(order: Order): int { order.price + order.off }
  predicate Cheap(order: Order) { order.price <= 1 }
}
module Shop {
  import opened Rules
  lemma Bounded(order: Order)
    requires Cheap(order)
    ensures Off(order) <= 101
  {
    assert order.price == 0 || order.price == 1;
  }
  method Twice(n: nat) returns (m: nat)
    ensures m == n + n
  {
    m := n + n;
  }
}
"""


def test_names_and_dependencies_are_dafnys():
    cases = TESTS.glob("changes/cases/*/case.json")
    fitting = (c for c in cases if not (toolchain().is_legacy and b'"dafny4"' in c.read_bytes()))
    heads = (path for case in fitting for path in case.parent.glob("head/*.dfy"))
    paths = sorted([*heads, *TESTS.parent.glob("examples/*/*.dfy")])
    texts = dict.fromkeys(path.read_text(encoding="utf-8") for path in paths)
    files = {f"M{n}.dfy": text for n, text in enumerate(texts) if "include" not in text}
    program, theirs = translate_readable(toolchain(), files)
    counts = Counter()

    assert list(disagreements(program, theirs, counts)) == []
    assert min(counts["declarations"], counts["names"], counts["dependencies"]) > 10


def test_a_dependency_that_is_missed_would_show(monkeypatch):
    program = program_of(SHOP)
    theirs = translate(toolchain(), program)
    monkeypatch.setattr(Dependencies, "closure", lambda _, starts, __: list(starts))

    assert "Shop.Bounded: its proof can see Rules.Percent, which lemmabot misses" in disagreements(
        program, theirs, Counter()
    )


@pytest.mark.dafny4  # the trace of 2.3 cannot tell modules of one name apart
def test_no_mutant_changes_a_guarantee_unreported():
    [(counts, wrong)] = side_by_side(measure, [mutants(SHOP, random.Random(0))[:16]], jobs=1)

    assert [line for line in wrong if not line.startswith("only noted")] == []
    assert counts["mutants"] > counts["changed"] > 4
