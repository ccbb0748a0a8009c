import pytest

from lemmabot.analysis.program import analysis_of
from lemmabot.errors import LemmabotError
from tests.support.dafny import program_of

LIBRARY = """
    module Lib {
      const Limit := 10
      type Small = x: int | x < Limit
      datatype Result = Ok(value: Small) | Failed { predicate IsFailure() { Failed? } }
      predicate Good(x: int) { x < Limit }
      lemma Fact() ensures Good(1) { Step(); }
      lemma Step() {}
      class Box { var size: int  constructor () {}  predicate Valid() reads this { size > 0 } }
    }
    module Other { predicate Good(x: int) { true } }
"""


def reached(text, **options):
    program = program_of(text, lib=LIBRARY)
    return {d.qualified_name for d in analysis_of(program).reach(program.find("Start"), **options)}


@pytest.mark.parametrize(
    "text",
    [
        "module M { import opened Lib  lemma Start() ensures Good(1) }",
        "module M { import L = Lib  lemma Start() ensures L.Good(1) }",
        "lemma Start() ensures Lib.Good(1)",
        "module M refines Lib { lemma Start() ensures Good(1) }",
    ],
)
def test_a_contract_reaches_the_definition_that_its_name_means_and_no_namesake(text):
    assert reached(text) == {"Lib.Good", "Lib.Limit"}


def test_types_constructors_and_members_are_followed():
    assert reached("module M { import opened Lib  lemma Start() ensures Ok(1).Ok? }") == {
        *("Lib.Result", "Lib.Small", "Lib.Limit")
    }
    assert reached("lemma Start(b: Lib.Box) requires b.Valid()") == {
        *("Lib.Box", "Lib.Box.Valid", "Lib.Box.size")
    }


def test_proofs_are_followed_only_when_asked():
    text = "method Start() { Lib.Fact(); var b := new Lib.Box(); }"
    assert reached(text) == set()
    assert reached(text, proofs=True) >= {"Lib.Fact", "Lib.Step", "Lib.Box._ctor"}


def test_an_elephant_operator_calls_members_that_it_does_not_name():
    assert "Lib.Result.IsFailure" in reached("method Start() { :- F(); }", proofs=True)


def test_a_type_named_results_is_not_taken_for_the_results_of_a_call():
    text = """
        datatype results<T> = Wrapped(value: T) { predicate Valid() { false } }
        lemma Start(wrapped: results<Lib.Box>) ensures var same := wrapped; same.Valid()
    """
    assert "results.Valid" in reached(text)


def test_a_refining_lemma_inherits_its_contract_and_gives_it_its_own_definitions():
    program = program_of("""
        abstract module Base { predicate Inv(x: int)  lemma Keeps(x: int) ensures Inv(x) }
        module Impl refines Base { predicate Inv(x: int) { x > Floor }  const Floor := 0
          lemma Keeps(x: int) {} }
    """)
    lemma = program.find("Impl.Keeps")
    assert [d.qualified_name for d in analysis_of(program).inherited(lemma)] == ["Base.Keeps"]
    assert {"Impl.Inv", "Impl.Floor"} <= {
        d.qualified_name for d in analysis_of(program).reach(lemma)
    }


def test_meaning_ignores_layout_and_proofs_but_not_a_definition_beneath():
    def meaning_of(text):
        program = program_of(text)
        return analysis_of(program).visible_text.statement_key(program.find("L"))

    original = meaning_of("predicate P() { 1 > 0 } lemma L() ensures P() {}")
    assert (
        meaning_of("lemma L() // why\n ensures P() { assert P(); } predicate P() {1>0}") == original
    )
    assert meaning_of("predicate P() { true } lemma L() ensures P() {}") != original


def test_an_unknown_or_ambiguous_name_gets_the_candidates():
    program = program_of(LIBRARY)
    with pytest.raises(LemmabotError, match=r"ambiguous.*Lib\.Good.*Other\.Good"):
        program.find("Good")
    with pytest.raises(LemmabotError, match="Did you mean Fact"):
        program.find("Fatc")
