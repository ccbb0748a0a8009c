"""How much the gate verifies beside an answer."""

import pytest

from lemmabot.gate import Answer, Depth, Extent, Helper, Status, examine, splice, verify_file
from lemmabot.gate.extent import neighbours
from tests.support.dafny import program_of

FILE = """
    function Sum(n: nat): nat { if n == 0 then 0 else Sum(n - 1) + n }
    method Goal(n: nat) returns (r: nat) ensures r >= n
    method User() { var r := Goal(1); assert r > 0 && Sum(1) == 1; }
    module M { lemma Slow() ensures false { }  lemma SlowToo() ensures 1 > 0 { } }
"""
HELPERS = (
    Helper("function Id(n: nat): nat { n }"),
    Helper("lemma Same(n: nat) ensures Id(n) == n { }"),
)
PLAIN = Answer("{ Same(n); r := Id(n); }", helpers=HELPERS)


def answered(answer):
    before = program_of(FILE)
    after = before.with_source(splice(before, before.find("Goal"), answer))
    return before, after, [d for d in after.declarations if d.name in ("Goal", "Id", "Same")]


@pytest.mark.parametrize(
    ("answer", "is_alone"),
    [
        (PLAIN, True),
        (Answer("{ assert {:fuel Sum, 0} true; r := n; }"), False),
        (Answer("{ User(); r := n; }"), False),
    ],
)
def test_neighbours_are_verified_where_an_answer_can_bear_on_them(answer, is_alone):
    before, after, new = answered(answer)

    assert (neighbours(before, after, new, Depth.ANSWERS) == new) is is_alone
    assert neighbours(before, after, new, Depth.FILE) == after.outline.declarations


@pytest.mark.dafny4
async def test_a_plain_answer_changes_no_other_query_and_a_skipped_proof_is_not_run(verifier):
    before, after, _ = answered(PLAIN)

    old = await verify_file(verifier, before, "main.dfy")
    new = await verify_file(verifier, after, "main.dfy", skipped=["M.Slow", "M.SlowToo"])

    for name in ("Sum", "User"):
        assert new.rows[name].queries == old.rows[name].queries != ()
    assert ("M.Slow" in old.rows, "M.Slow" in new.rows) == (True, False)
    assert not new.outcome(after.find("SlowToo")).holds
    partly = await verify_file(verifier, before, "main.dfy", skipped=["M.Slow"])
    assert partly.outcome(before.find("SlowToo")).holds


def test_an_answer_that_only_drops_a_comment_has_no_neighbours():
    text = "abstract module A { }\nmodule B refines A { lemma Goal() ensures true { /* TODO */ } }"
    before, after = program_of(text), program_of(text.replace("/* TODO */", ""))

    assert neighbours(before, after, [after.find("Goal")], Depth.ANSWERS) == [after.find("Goal")]


@pytest.mark.dafny4
async def test_the_other_members_of_a_class_that_an_answer_uses_are_not_verified(verifier):
    before = program_of("""
        class Box {
          const size: nat
          lemma Fits() ensures size >= 0 { }
          lemma Wrong() ensures false { }
        }
        lemma Goal(box: Box) ensures box.size >= 0
    """)
    goal = before.find("Goal")
    source = splice(before, goal, Answer("{ box.Fits(); }"))

    judged = await examine(verifier, before, source, [goal], extent=Extent(Depth.ANSWERS))

    assert judged["Goal"].status is Status.ACCEPTED
