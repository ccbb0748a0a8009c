"""Runs of chosen declarations: on the real text, and in an excerpt."""

import pytest

from lemmabot.dafny.run.excerpt import excerpt
from lemmabot.dafny.run.only import narrow
from lemmabot.dafny.run.result import ProofOutcome, RunStatus
from tests.support.dafny import program_of


def cut(text, wanted="Goal"):
    program = program_of(text)
    found = excerpt(program, {program.find(wanted)})
    return sorted(d.name for d in found.dropped), sorted(d.name for d in found.emptied)


def test_an_excerpt_keeps_the_contracts_that_are_called_and_the_definitions_under_them():
    assert cut("""
        function F(x: int): int { G(x) }
        function G(x: int): int { x }
        function Unused(x: int): int { x }
        function Ambient(): int { 0 }
        lemma Deep() {}
        lemma Called(x: int) ensures F(x) == x { Deep(); }
        lemma Goal() { Called(1); }
    """) == (["Deep", "Unused"], ["Called"])


def test_an_excerpt_keeps_every_body_that_could_lead_back():
    assert cut("""
        function F(x: int): int { Third(); x }
        lemma Third() { Goal(); }
        lemma Second() { var y := F(1); }
        lemma Goal() { Second(); }
    """) == ([], [])


@pytest.mark.parametrize(
    ("use", "declaration"),
    [
        ("var x :- R;", "datatype T = R { predicate IsFailure(x: int) { true } }"),
        ("reveal_F();", "function {:opaque} F(x: int): int { x }"),
        ("", "class {:autocontracts} C { predicate Valid(x: int) { true } }"),
        ("", "module M { export provides F function F(x: int): int { x } }"),
    ],
)
def test_an_excerpt_keeps_what_is_used_without_a_call(use, declaration):
    assert cut(f"{declaration}\nlemma Goal() {{ {use} }}") == ([], [])


@pytest.mark.parametrize("newline", ["\n", "\r\n", "\r"])
def test_nothing_moves_in_an_excerpt(newline):
    text = "lemma A() {\n  // é\n} lemma Goal() { B(); }\nlemma B() {\n A(); }\nconst c := 1"
    program = program_of("")
    program = program.with_source(program.source.with_text(text.replace("\n", newline)))
    copy = narrow(program, [program.find("Goal")]).program
    assert [(d.name, d.line) for d in copy.declarations] == [("Goal", 3), ("B", 4), ("c", 6)]
    assert copy.source.line_text(3) == "  lemma Goal() { B(); }"


SEARCHED = program_of("""
    lemma Ping() ensures false { Pong(); }
    lemma Pong() ensures false { Ping(); }
    abstract module Base { lemma L(x: int) ensures x > 0  lemma Other() { L(1); } }
    module Heir refines Base { lemma L(x: int) {} }
    lemma Goal() ensures true {}
    lemma IllTyped() { assert 1; }
""")


@pytest.fixture
async def outcomes(verifier):
    """Of one search, which the session's cache gives to every test."""
    wanted = {name: SEARCHED.find(name) for name in ("Ping", "Heir.L", "Goal")}
    run = await verifier.search(SEARCHED, list(wanted.values()))
    return {name: run.outcome(declaration) for name, declaration in wanted.items()}


async def test_a_cycle_through_other_lemmas_is_still_found(outcomes):
    assert outcomes["Ping"] is ProofOutcome.FAILED


async def test_a_refinement_does_not_inherit_the_mark_that_skips_its_base(outcomes):
    assert outcomes["Heir.L"] is ProofOutcome.FAILED


async def test_a_type_error_elsewhere_stops_a_run_and_not_a_search(outcomes, verifier):
    run = await verifier.run(SEARCHED, only=[SEARCHED.find("Goal")])

    assert (outcomes["Goal"], run.ending) == (ProofOutcome.PROVED, RunStatus.REJECTED)


def test_an_excerpt_keeps_a_body_from_which_dafny_infers_the_frame():
    assert cut("class {:autocontracts} C { method M() { n := 1; } } method Goal() { c.M(); }") == (
        [],
        [],
    )


def test_an_excerpt_of_a_project_has_only_the_files_that_its_proofs_can_see():
    program = program_of(
        'include "included.dfy"\nmodule Main { import Named lemma Goal() {} }',
        included="module Included {}",
        named="module Named { import Deep }",
        deep="module Outer.Deep {}",
        user="module User { import Main }",
        other="module Other { datatype D = D }",
        top="const global := 1",
    )
    goal = [program.find("Goal")]

    assert program.files.keys() - narrow(program, goal).program.files.keys() == {
        "user.dfy",
        "other.dfy",
    }
    assert narrow(program, goal, is_cut=False).program.files.keys() == program.files.keys()
