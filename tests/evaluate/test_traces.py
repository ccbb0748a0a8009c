import pytest

from lemmabot.analysis.contracts import Contract
from lemmabot.analysis.types import syntax_of
from lemmabot.dafny.source.lexer import scan
from lemmabot.dafny.syntax import statements
from lemmabot.dafny.syntax.parser import parse_expression
from lemmabot.dafny.syntax.walk import walk
from lemmabot.decision import Decision
from lemmabot.evaluate.calls import Call
from lemmabot.evaluate.traces import Traces, Trial, try_own_body
from lemmabot.evaluate.values import Unknown
from tests.support.dafny import program_of

DOUBLING = """
    method Twice(x: int) returns (y: int) { return x + x; }
    method Double(a: array<int>) returns (count: nat) modifies a {
      count := 0;
      for i := 0 to a.Length {
        if a[i] == 0 { continue; }
        var twice := Twice(a[i]);
        a[i], count := twice, count + 1;
      }
    }
"""


@pytest.mark.parametrize(
    ("guess", "verdict"),
    [
        ("forall k :: 0 <= k < i ==> a[k] == 2 * old(a[k])", True),
        ("forall k :: i <= k < a.Length ==> a[k] == old(a[k])", True),
        ("count <= i", True),
        ("count == i", False),
        ("a[i] == old(a[i])", False),  # out of range at the last visit
        ("Unheard(i)", None),
    ],
)
def test_a_guess_is_tested_at_every_visit_to_the_loop(guess, verdict):
    program = program_of(DOUBLING)
    method = program.find("Double")
    loop = next(node for node in walk(syntax_of(method)) if isinstance(node, statements.For))

    assert Traces(program, method).verdict(parse_expression(scan(guess)[0]), loop) is verdict


TALLY = """
    datatype Entry = Skip | Pay(amount: nat)
    method Tally(entries: seq<Entry>, grid: array2<int>) returns (total: nat) modifies grid {
      total := 0;
      for i := 0 to |entries| {
        match entries[i]
        case Skip =>
        case Pay(n) =>
          total := total + n;
          if grid.Length0 > 0 && grid.Length1 > 1 { grid[0, 1] := total; }
      }
    }
"""
IS_WIDE = "grid.Length0 > 0 && grid.Length1 > 1"


@pytest.mark.parametrize(
    ("guess", "verdict"),
    [
        ("total == 0", False),
        ("(forall k :: 0 <= k < i ==> entries[k].Skip?) ==> total == 0", True),
        (f"{IS_WIDE} && total > 0 ==> grid[0, 1] == total && grid[0, 0] == old(grid[0, 0])", True),
        (f"{IS_WIDE} ==> grid[0, 1] == old(grid[0, 1])", False),
    ],
)
def test_a_run_follows_a_match_and_a_write_to_a_matrix(guess, verdict):
    program = program_of(TALLY)
    method = program.find("Tally")
    loop = next(node for node in walk(syntax_of(method)) if isinstance(node, statements.For))

    assert Traces(program, method).verdict(parse_expression(guess), loop) is verdict


def test_a_failure_that_cannot_be_written_down_is_not_blamed_on_a_later_input(monkeypatch):
    def shown_inputs(call):
        if call.inputs["n"] == 0:
            raise Unknown("no literal")

    monkeypatch.setattr(Call, "shown_inputs", shown_inputs)
    program = program_of("lemma Target(n: int) ensures n != 0 {}")

    trial = try_own_body(Contract(program, program.find("Target")), 10_000)

    assert trial == Trial(Decision.UNKNOWN, broken_by=None, is_borne_out=False)
