from itertools import islice

import pytest

from lemmabot.analysis.contracts import Contract
from lemmabot.dafny.project.program import Program
from lemmabot.dafny.source.file import SourceFile
from lemmabot.evaluate.evaluator import Evaluator
from lemmabot.evaluate.samples import Samples, combinations, has_witness, valid_inputs

TYPES = """
datatype Tree<T> = Node(left: Tree<T>, value: T) | Leaf
type Large = n: int | n > 1000 witness 1001
type Empty = n: int | false witness *
type Abstract
"""


def contract_of(text):
    program = Program.of(SourceFile.from_text("a.dfy", TYPES + text))
    return Contract(program, program.find("M"))


@pytest.mark.parametrize(
    ("written", "first"),
    [
        ("nat", ["0", "1", "2"]),
        ("string", ['""', '"a"', '"b"']),
        ("seq<T>", ["[]", "[0]", "[1]"]),
        ("iset<bool>", ["iset{}", "iset{false}", "iset{true}"]),
        ("map<int, bool>", ["map[]", "map[0 := false]", "map[0 := true]"]),
        ("(bool, real)", ["(false, 0.0)", "(false, 1.0)", "(true, 0.0)"]),
        ("Tree<char>", ["Leaf", "Node(Leaf, 'a')", "Node(Leaf, 'b')"]),
        ("array<int>", ["new int[0]", "new int[1] [0]", "new int[1] [1]"]),
        ("int -> bool", ["(x0) => false", "(x0) => true", "(x0) => x0 <= 1"]),
        ("Large", ["1001"]),
        ("Empty", []),
        ("Abstract", []),
    ],
)
def test_the_plainest_values_of_a_type_come_first(written, first):
    contract = contract_of("method M<T>()")
    evaluator = Evaluator(contract.program, contract.declaration)

    values = Samples(evaluator).of(evaluator.type(written))

    assert [evaluator.literal(value) for value in values[:3]] == first


def test_every_combination_comes_once():
    assert len(rows := list(combinations([range(9), range(7), "ab"]))) == len(set(rows)) == 126
    assert list(combinations([])) == [()]
    assert list(combinations([[1], []])) == []


def test_valid_inputs_include_the_receiver_and_never_alias():
    contract = contract_of("""
      class Stack {
        var items: array<int>
        var size: nat
        ghost var Repr: set<object>
        predicate Valid() reads * { this in Repr && items in Repr && size <= items.Length }
        method M(other: array<int>) requires Valid() && size > 1
      }""")
    samples = Samples(Evaluator(contract.program, contract.declaration))

    found = list(islice(valid_inputs(contract, samples), 20))

    assert len(found) == 20
    for inputs in found:
        fields = inputs["this"].contents
        assert 1 < fields["size"] <= len(fields["items"].contents)
        assert fields["items"] is not inputs["other"]


@pytest.mark.parametrize(
    ("condition", "is_met"),
    [
        ("0 <= i < |s| && |s| > 1000", True),
        ("i % 7 == 3 ==> n > i", True),
        ("|s| > 2 && forall j, k :: 0 <= j < k < |s| ==> s[j] < s[k]", True),
        ("|s| > 0 && forall j :: 0 <= j < |s| ==> false", False),
        ("forall i :: i <= 0 < 1 ==> false", False),
        ("n < 0", False),
        ("i > 1 && i < 1", False),
        ("|s| < 0", False),
        ("i / 0 == 1", False),
        ("Unknown(i)", False),
    ],
)
def test_a_witness_is_found_only_where_small_inputs_really_meet_the_precondition(condition, is_met):
    contract = contract_of(f"method M(i: int, n: nat, s: seq<int>) requires {condition}")

    assert has_witness(contract) is is_met


def test_a_large_number_in_the_text_makes_no_long_sequence_of_long_sequences():
    contract = contract_of("method M(rows: seq<string>) requires |rows| < 1000")
    evaluator = Evaluator(contract.program, contract.declaration)

    values = Samples(evaluator, contract.expressions("requires")).of(evaluator.type("seq<string>"))

    assert max(map(len, values)) == 1001
    assert max(len(row) for rows in values for row in rows) < 20
