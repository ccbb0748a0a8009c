import pytest

from lemmabot.analysis.types import syntax_of
from lemmabot.dafny.source.lexer import scan
from lemmabot.dafny.syntax import statements
from lemmabot.dafny.syntax.parser import parse_expression
from lemmabot.dafny.syntax.walk import walk
from lemmabot.evaluate.traces import Traces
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
