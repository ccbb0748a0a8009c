"""A proof counts only when all under it is proved, or is the person's own axiom.

Many targets share one file and one run of Dafny, as they do when answers are merged.
"""

from dataclasses import replace

import pytest

from lemmabot.gate import Answer, Helper, Status, admit, examine, splice
from tests.support.dafny import program_of


async def judged(verifier, program, bodies):
    """Each target's status, or else what it waits for."""
    merged = program
    for name, body in bodies.items():
        merged = merged.with_source(splice(merged, merged.find(name), Answer(body)))
    targets = [program.find(name) for name in bodies]
    admissions = await examine(verifier, program, merged.source, targets)
    return {name: found.waits_for or found.status for name, found in admissions.items()}


async def test_a_proof_waits_for_every_kind_of_unproved_sibling(verifier):
    siblings = {
        "Bodiless": "lemma Bodiless() ensures false",
        "Placeholder": "lemma Placeholder() ensures false { assume {:axiom} false; }",
        "Assuming": "lemma Assuming() ensures false { assume 0 == 1; assert true; }",
        "Skeleton": "lemma Skeleton() ensures false { assert false; }",
        "Skipped": "lemma {:verify false} Skipped() ensures false { }",
        "Failing": "lemma Failing() ensures false { }",
        "Looping": "lemma Looping() ensures false { var i := 0; while true invariant i == 0 }",
    }
    targets = [f"lemma Uses{name}() ensures false" for name in siblings]
    program = program_of("\n".join([*siblings.values(), *targets]))

    found = await judged(verifier, program, {f"Uses{n}": f"{{ {n}(); }}" for n in siblings})

    assert found == {f"Uses{name}": (name,) for name in siblings}


async def test_reliance_is_followed_through_proofs_functions_types_and_modules(verifier):
    program = program_of("""
        module Facts {
          lemma Open(x: int) ensures x < x
          lemma Closed(x: int) ensures x < x { Open(x); }
          function Gap(x: int): nat ensures Gap(x) == x
          function Wrapped(x: int): nat { Gap(x) }
          type Small = x: int | 0 < x < 1
          class Box { lemma Full() ensures false }
        }
        abstract module Plan { lemma Step(x: int) ensures x < x }
        module Built refines Plan { lemma ByRefinement() ensures false }
        module Use {
          import opened Facts
          lemma ByProof() ensures false
          lemma ByContract(x: int) ensures Wrapped(x) >= 0
          lemma ByType() ensures false
          lemma ByMember(box: Box) ensures false
          method ByLocalName() returns (r: int) ensures r == 1
        }
    """)

    found = await judged(
        verifier,
        program,
        {
            "ByRefinement": "{ Step(0); }",
            "ByProof": "{ Closed(0); }",
            "ByContract": "{ }",
            "ByType": "{ var x: Small :| true; }",
            "ByMember": "{ box.Full(); }",
            "ByLocalName": "{ var Open := 1; r := Open; }",
        },
    )

    assert found == {
        "Built.ByRefinement": ("Plan.Step",),
        "Use.ByProof": ("Facts.Open",),
        "Use.ByContract": ("Facts.Gap",),
        "Use.ByType": ("Facts.Small",),
        "Use.ByMember": ("Facts.Box.Full",),
        "Use.ByLocalName": Status.ACCEPTED,
    }


async def test_an_included_lemma_is_verified_and_not_just_trusted(verifier):
    program = program_of(
        """
        include "lib.dfy"
        lemma Honest(n: nat) ensures Sum(n) >= n
        lemma Misled() ensures false
        """,
        lib="""
        function Sum(n: nat): nat { if n == 0 then 0 else Sum(n - 1) + n }
        lemma Grows(n: nat) ensures Sum(n) >= n { }
        lemma Wrong() ensures false { }
        """,
    )

    found = await judged(verifier, program, {"Honest": "{ Grows(n); }", "Misled": "{ Wrong(); }"})

    assert found == {"Honest": Status.ACCEPTED, "Misled": ("Wrong",)}


async def test_the_axioms_under_an_accepted_proof_are_listed(verifier):
    program = program_of("""
        method {:extern} Clock() returns (t: int) ensures t >= 0
        method Trusting(x: int) ensures x < 9 { assume {:axiom} x < 9; }
        method Now() returns (t: int) ensures 0 <= t < 9 decreases *
    """)

    answer = Answer("{ t := Clock(); Trusting(t); }")
    admission = await admit(verifier, program, program.find("Now"), answer)

    assert admission.status is Status.ACCEPTED
    assert admission.rests_on == (
        "In Now, `decreases *` allows running for ever.",
        "Clock is implemented outside Dafny.",
        "In Trusting, `assume {:axiom} x < 9` is taken as true.",
    )


async def test_a_promise_that_is_never_mentioned_proves_nothing(verifier):
    """Dafny 2.3 assumes a parameterless function's postcondition everywhere."""
    program = program_of("""
        function Impossible(): int ensures false
        lemma Absurd() ensures false
    """)

    assert await judged(verifier, program, {"Absurd": "{ }"}) != {"Absurd": Status.ACCEPTED}


async def test_an_unfinished_constant_function_holds_up_no_stranger(verifier):
    program = program_of("""
        function One(): int ensures One() == 1
        lemma Plain(x: int) ensures x <= x
    """)

    assert await judged(verifier, program, {"Plain": "{ }"}) == {"Plain": Status.ACCEPTED}


async def test_two_answers_cannot_prove_each_other(verifier):
    program = program_of("lemma A() ensures false\nlemma B() ensures false")

    found = await judged(verifier, program, {"A": "{ B(); }", "B": "{ A(); }"})

    assert found == {"A": Status.FAILED, "B": Status.FAILED}


async def test_an_axiom_cannot_be_proved_from_its_own_corollary(verifier):
    """The target's call decreases, so Dafny reports the cycle only in the person's lemma."""
    program = program_of("""
        lemma {:axiom} Big(n: nat) ensures false decreases n, 1
        lemma Corollary(n: nat) ensures false decreases n, 0 { Big(n); }
    """)

    admission = await admit(verifier, program, program.find("Big"), Answer("{ Corollary(n); }"))

    assert admission.status is Status.FAILED
    assert "in Corollary, which verified before" in admission.reasons[0]


async def test_endless_recursion_is_refused_under_the_persons_own_decreases_star(verifier):
    program = program_of("""
        method Spin() returns (r: int) ensures false decreases *
        method Again() returns (r: int) ensures false decreases * { r := Spin(); }
    """)

    for body in ("{ r := Spin(); }", "{ r := Again(); }"):
        admission = await admit(verifier, program, program.find("Spin"), Answer(body))
        assert "call itself under `decreases *`" in admission.reasons[0]


async def test_recursion_through_a_trait_of_another_module_is_refused(verifier):
    program = program_of("""
        module Base {
          trait {:termination false} Prover {
            lemma Absurd() ensures false
            lemma Run() ensures false { Absurd(); }
          }
        }
        module Loop {
          import Base
          class Circular extends Base.Prover { lemma Absurd() ensures false }
        }
    """)

    answer = Answer(
        "{ Indirect(); }", helpers=(Helper("lemma Indirect() ensures false { Run(); }"),)
    )
    admission = await admit(verifier, program, program.find("Circular.Absurd"), answer)

    assert admission.status is Status.REFUSED
    assert "through Base.Prover.Absurd" in admission.reasons[0]


@pytest.mark.dafny4
async def test_a_lemma_that_fails_only_in_an_excerpt_is_not_waited_for(verifier, monkeypatch):
    program = program_of("""
        lemma Brittle(x: int) ensures [x, x][1..] + [x] == [x, x] { }
        lemma Other(x: int) ensures x + 2 > x { }
        lemma Target(x: int) ensures x + 2 > x + 1
    """)
    search = verifier.search

    async def with_too_few_resources(excerpt, only, **options):
        """Stands for a query that the solver finds much harder than the real one."""
        run = await search(excerpt, only, **options)
        starved = await search(excerpt, only, **options | {"resource_limit": 1000})
        assert starved.rows["Brittle"].outcome.fails
        return replace(run, rows={**run.rows, "Brittle": starved.rows["Brittle"]})

    monkeypatch.setattr(verifier, "search", with_too_few_resources)

    assert await judged(verifier, program, {"Target": "{ Brittle(x + 1); }"}) == {
        "Target": Status.ACCEPTED
    }
