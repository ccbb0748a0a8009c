"""Each file of contracts is filled with the first candidates and judged in one run of Dafny."""

import time
from pathlib import Path

import pytest

from lemmabot.analysis.unfinished import find_targets
from lemmabot.config import Config
from lemmabot.dafny.run.dialect import Dialect
from lemmabot.dafny.syntax import nodes, statements
from lemmabot.dafny.syntax.parser import parse_block
from lemmabot.gate import Answer, Helper, Status, examine, splice
from lemmabot.tactics.batch import Batch
from lemmabot.tactics.layout import as_text
from lemmabot.tactics.methods.bodies import candidates_for, goal_of
from tests.support.dafny import program_of, with_ghost_functions

CONTRACTS = sorted((Path(__file__).parent / "contracts").glob("*.dfy"))
LEGACY = Dialect(functions_are_ghost=True, is_modern=False)
MODERN = Dialect(functions_are_ghost=False, is_modern=True)

each_file = pytest.mark.parametrize("path", CONTRACTS, ids=lambda path: path.stem)


def targets_of(program):
    return [target.declaration for target in find_targets(program, Config())]


def candidates_of(program, name, dialect=MODERN):
    return candidates_for(goal_of(program, program.find(name), dialect))


def candidates(text, name, dialect=LEGACY):
    return [as_text(each.lines) for each in candidates_of(program_of(text), name, dialect)]


def first_body(file, name, dialect=LEGACY):
    (path,) = (path for path in CONTRACTS if path.stem == file)
    return candidates(path.read_text(), name, dialect)[0]


@each_file
async def test_the_first_candidate_passes_the_gate(verifier, path):
    filled = program = program_of(await with_ghost_functions(verifier, path.read_text()))
    dialect = await verifier.dialect(program)
    for target in targets_of(program):
        first = candidates_for(goal_of(program, target, dialect))[0]
        assert not first.is_lazy, target.name
        helpers = {line.helper for line in first.lines if line.helper}
        answer = Answer(
            as_text(first.lines),
            helpers=tuple(Helper(f"{h.header}\n{as_text(h.lines)}") for h in helpers),
        )
        filled = filled.with_source(splice(filled, filled.find(target.qualified_name), answer))

    verdicts = await examine(verifier, program, filled.source, targets_of(program))

    assert len(verdicts) >= 5
    assert {
        name: v.reasons for name, v in verdicts.items() if v.status is not Status.ACCEPTED
    } == {}


FOR_DAFNY_4 = """
    method Commonest(s: seq<int>) returns (r: int) requires |s| > 0
      ensures r in s && forall x :: x in s ==> multiset(s)[x] <= multiset(s)[r]
    method Stripped(s: string) returns (r: string)
      ensures |r| <= |s| && r == s[..|r|] && forall i :: |r| <= i < |s| ==> s[i] == ' '
      ensures |r| > 0 ==> r[|r| - 1] != ' '
    method Occupied(a: seq<int>) returns (r: seq<nat>)
      ensures forall j :: 0 <= j < |a| && a[j] != 0 ==> j in r
      ensures |r| == |set j | 0 <= j < |a| && a[j] != 0|
    method LargestDivisor(n: int) returns (d: int) requires n > 1
      ensures 1 <= d < n && n % d == 0 && forall k :: 1 <= k < n && n % k == 0 ==> k <= d
"""


@pytest.mark.dafny4
@pytest.mark.parametrize("name", ["Commonest", "Stripped", "Occupied", "LargestDivisor"])
async def test_some_candidate_is_proved_once_its_wrong_guesses_are_gone(verifier, name):
    program = program_of(FOR_DAFNY_4)
    batch, bodies = Batch(verifier, program, program.find(name)), candidates_of(program, name)
    drafts = [batch.add(each.lines) for each in bodies if not each.is_lazy]

    while not any(map(batch.is_proved, drafts)) and any(map(batch.is_open, drafts)):
        await batch.run(time.monotonic() + 120, drafts)

    assert any(map(batch.is_proved, drafts))


def assigned_on_every_path(block, results, assigned=frozenset()):
    for step in block.statements if isinstance(block, statements.Block) else [block]:
        if isinstance(step, statements.Assign):
            assigned |= {t.name for t in step.targets if isinstance(t, nodes.Name)}
        elif isinstance(step, statements.Command) and step.keyword == "return":
            assert results <= assigned
        elif isinstance(step, statements.If):
            then = assigned_on_every_path(step.then, results, assigned)
            otherwise = step.otherwise or statements.Block()
            assigned = then & assigned_on_every_path(otherwise, results, assigned)
        elif isinstance(step, statements.While):
            assigned_on_every_path(step.body, results, assigned)
    return assigned


@each_file
@pytest.mark.parametrize("dialect", [LEGACY, MODERN], ids=["2.3", "4"])
def test_every_candidate_assigns_every_result_on_every_path(path, dialect):
    program = program_of(path.read_text())
    for target in targets_of(program):
        found = candidates_for(goal_of(program, target, dialect))
        assert found, target.name
        for candidate in found if not target.kind.is_function else ():
            results = {result.name for result in target.results}
            assert results <= assigned_on_every_path(parse_block(as_text(candidate.lines)), results)


def test_a_real_body_is_not_also_offered_as_lazy_for_a_witness_that_it_ignores():
    program = program_of("""
        function Cost(s: string, i: int): int
        method Least(s: string) returns (r: int) requires |s| > 2
          ensures exists i :: 0 <= i <= |s| - 3 && r == Cost(s, i)
          ensures forall i :: 0 <= i <= |s| - 3 ==> r <= Cost(s, i)
    """)

    loops = [each for each in candidates_of(program, "Least") if "while" in as_text(each.lines)]

    assert [each.is_lazy for each in loops] == [False]


def test_a_ghost_predicate_is_inlined_and_a_compiled_one_is_called():
    assert "IsLeap" not in first_body("values", "Ask", LEGACY)
    assert "if IsLeap(year) {" in first_body("values", "Ask", MODERN)


def test_an_exponential_specification_becomes_a_loop_even_where_it_could_be_called():
    text = (CONTRACTS[0].parent / "folds.dfy").read_text()
    bodies = candidates(text, "Fibonacci", MODERN)

    assert bodies
    assert all("while" in body and ":= Fib(" not in body for body in bodies)


def test_a_fold_reads_as_a_person_would_write_it():
    assert first_body("folds", "Occurrences").splitlines() == [
        "{",
        "  r := 0;",
        "  var i := 0;",
        "  while i < a.Length",
        "    invariant 0 <= i <= a.Length",
        "    invariant r == Count(a[..i], x)",
        "    invariant r <= i",
        "  {",
        "    assert a[..i + 1][..i] == a[..i];",
        "    if a[i] == x {",
        "      r := r + 1;",
        "    }",
        "    i := i + 1;",
        "  }",
        "  assert a[..i] == a[..];",
        "}",
    ]


def test_only_the_cells_that_change_are_written():
    assert first_body("maps", "Swap") == "{\n  a[i], a[j] := a[j], a[i];\n}"
    assert "data[size] := x;" in first_body("state", "Push")


def test_an_edit_keeps_the_other_keys_and_fields():
    assert first_body("entries", "Rename") == "{\n  home := home.(title := title);\n}"
    assert first_body("entries", "Retire").splitlines()[1:-1] == [
        "  pages := pages[id := pages[id].(stage := Retired)];"
    ]


def test_a_key_is_removed_in_the_syntax_of_each_dafny():
    assert "pages := pages - {id};" in first_body("entries", "Remove", MODERN)
    assert "map key | key in pages && key != id :: pages[key]" in first_body("entries", "Remove")


def test_no_candidate_for_a_call_about_one_key_empties_a_map():
    text = (CONTRACTS[0].parent / "entries.dfy").read_text()
    bodies = [each for name in ("Remove", "Visit") for each in candidates(text, name)]

    assert bodies
    assert [body for body in bodies if "map[]" in body] == []


def test_a_stride_splits_the_positions_by_their_remainder():
    (candidate,) = candidates(
        """
        method Interleaved(a: seq<int>, b: seq<int>) returns (r: seq<int>)
          requires |a| == |b|
          ensures |r| == 2 * |a|
          ensures forall i :: 0 <= i < |a| ==> r[2 * i] == a[i] && r[2 * i + 1] == b[i]
        """,
        "Interleaved",
    )

    assert "r[k] == if k % 2 == 0 then a[k / 2] else b[k / 2]" in candidate


def test_a_binding_of_the_contract_keeps_its_name():
    (candidate,) = candidates(
        """
        method Sign(a: int, b: int) returns (r: int)
          ensures var gap := a * a - b; (gap > 0 ==> r == gap) && (gap <= 0 ==> r == 0)
        """,
        "Sign",
    )

    assert candidate.startswith("{\n  var gap := a * a - b;\n  if gap > 0 {")


def test_new_variables_avoid_the_names_in_scope():
    (candidate,) = candidates(
        """
        method Shifted(i: seq<int>, k: int) returns (j: seq<int>)
          ensures |j| == |i| && forall n :: 0 <= n < |i| ==> j[n] == i[n] + k
        """,
        "Shifted",
    )

    assert "j := j + [i[m] + k];" in candidate


def test_a_ghost_parameter_is_never_read_by_compiled_code():
    assert candidates("method Leak(ghost g: int) returns (r: int) ensures r == g", "Leak") == []


def test_a_record_that_follows_another_keeps_what_the_contract_does_not_mention():
    body = first_body("entries", "Revise")

    assert body.startswith("{\n  revised := card.(front := if front.Just? then front.value else ")
    assert "seen" not in body


def test_a_candidate_that_fails_on_a_small_input_never_reaches_dafny():
    found = candidates(
        """
        method Find(s: seq<int>, x: int) returns (r: int)
          ensures r == -1 || (0 <= r < |s| && s[r] == x)
          ensures r == -1 ==> forall k :: 0 <= k < |s| ==> s[k] != x
        """,
        "Find",
    )

    assert found
    assert all("while" in candidate for candidate in found)


def test_what_is_unfolded_from_elsewhere_is_spelled_as_the_target_sees_it():
    text = """
        module Spans {
          datatype Option<T> = None | Some(value: T)
          datatype Span = Span(low: int, high: int) { ghost function Width(): int { high - low } }
        }
        module User {
          import S = Spans
          method Measure(span: S.Span, low: int) returns (r: S.Option<int>)
            ensures r.Some? && r.value == span.Width()
        }
        """

    assert candidates(text, "User.Measure", MODERN) == [
        "{\n  r := S.Some(span.high - span.low);\n}"
    ]
