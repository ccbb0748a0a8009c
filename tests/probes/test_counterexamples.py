from lemmabot.probes.counterexamples import find_counterexamples
from lemmabot.probes.runner import Prober
from tests.support.dafny import program_of

BOARD = """
datatype Board = Board(names: seq<string>, owners: map<string, int>, next: int)
predicate Inv(b: Board) {
  b.next == |b.names| && (forall n :: n in b.names ==> n in b.owners)
}
function Add(b: Board, name: string): Board {
  var owners := if b.next == 3 then b.owners else b.owners[name := 0];
  Board(b.names + [name], owners, b.next + 1)
}
lemma Keeps(b: Board, name: string) requires Inv(b) ensures Inv(Add(b, name)) { }
lemma Counts(b: Board, name: string) ensures Add(b, name).next > b.next { }
"""


async def test_a_state_that_takes_several_steps_to_reach_is_found_and_cut_down(verifier):
    program = program_of(BOARD)
    false, true = program.find("Keeps"), program.find("Counts")

    found = await find_counterexamples(Prober(verifier), program, {false: [], true: []}, 200_000)

    assert found.keys() == {false}
    assert found[false]["b"].endswith(", 3)")
    assert found[false]["b"].count(":=") <= 3
