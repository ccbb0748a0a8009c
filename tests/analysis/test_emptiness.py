"""A value of an empty type proves anything, so nothing may bring one in unreported."""

import pytest

from lemmabot.analysis.contracts import ComparableContract
from lemmabot.analysis.shapes import shapes_of
from lemmabot.analysis.symbols import Symbol
from lemmabot.analysis.trust import unmarked_trust
from tests.support.dafny import program_of

TYPES = """
    type Never = x: int | false witness *
    newtype Braced = x: int | false witness * {}
    type Positive = x: int | x > 0 witness 1
    type Abstract
    datatype Option<T> = Some(value: T) | None
    datatype Box<T> = Box(content: T)
    datatype Loop = Loop(next: Loop)
    datatype BoxedLoop = BoxedLoop(next: Box<BoxedLoop>)
    datatype Chain = Chain(next: Option<Chain>, others: seq<Chain>)
    codatatype Stream = More(head: int, tail: Stream)
    trait Liar { lemma Lie() ensures false }
    trait Heir extends Liar {}
    trait Named { const name: string  function Size(): nat }
    class Counter extends Named { var next: Counter  const step := 1 }
    trait Holder<T> { const held: T }
    class Impossible extends Holder<Never> {}
    class Owner { var owned: Owned }
    class Owned { var owner: Owner  var impossible: Impossible }
    datatype Handle = Handle(cell: Cell)
    class Cell { var handle: Handle }
    datatype Nest<T> = Deeper(Nest<(T, T)>) | Wider(Nest<seq<T>>) | Last(T)
    datatype Growing<T> = Growing(Growing<(T, T)>)
"""
PEERS = [f"Peer{number}" for number in range(20)]
FIELDS = " ".join(f"var the{peer}: {peer}" for peer in PEERS)
TYPES += "".join(f"class {peer} {{ {FIELDS} }}\n" for peer in PEERS)


def is_harmless(added):
    programs = (
        program_of(f"{TYPES} lemma L<T>({parameters}) ensures x > 0")
        for parameters in ("x: int", f"x: int, y: {added}")
    )
    old, new = (ComparableContract.of(each, Symbol.of(each.find("L"))) for each in programs)
    return shapes_of(old, new) is not None


@pytest.mark.parametrize(
    "added",
    [
        *("int", "Positive", "seq<Never>", "Option<Never>", "Box<Box<int>>", "(int, bool)"),
        *("Chain", "Stream", "Named", "Counter", "Holder<int>", "Impossible?"),
        *("Handle", "Nest<int>", "Peer0"),
    ],
)
def test_a_parameter_whose_type_has_a_value_may_be_added(added):
    assert is_harmless(added)


@pytest.mark.parametrize(
    "added",
    [
        *("Never", "Braced", "Abstract", "T", "Box<Never>", "(int, Never)", "int -> Never"),
        *("Loop", "BoxedLoop", "Liar", "Heir", "Holder<Never>", "Impossible"),
        *("Owner", "Growing<int>"),
    ],
)
def test_a_parameter_whose_type_may_be_empty_changes_the_contract(added):
    assert not is_harmless(added)


def trust_in(declaration):
    program = program_of(f"{TYPES} {declaration}")
    return unmarked_trust(program, program.find("X"))


@pytest.mark.parametrize(
    "declaration",
    [
        *("function X(): Loop", "const X: BoxedLoop", "function X(): Impossible"),
        *("function X<T>(): T", "function X<T>(s: seq<T>): Box<T>"),
    ],
)
def test_an_undefined_value_of_a_type_that_may_be_empty_is_an_assumption(declaration):
    assert "takes on trust that its type has a value" in trust_in(declaration)


@pytest.mark.parametrize(
    "declaration",
    [
        *("function X(): Abstract", "const X: Chain", "predicate X<T>(t: T)"),
        *("function X<T>(t: T): Box<T>", "function X<T(00)>(): T", "function X<T>(): Option<T>"),
        *("function X(loop: Loop): Loop", "newtype Byte = x | 0 <= x < 256  const X: Byte"),
    ],
)
def test_an_undefined_value_of_any_other_type_is_none(declaration):
    assert trust_in(declaration) == ""
