"""What an agent is told of the pipeline's results."""

from lemmabot.agents.results import Proof
from lemmabot.findings import Operation, TargetStatus
from lemmabot.results import SynthesisResult
from lemmabot.tree import Tree


def test_prove_says_what_to_do_when_it_gives_no_proof(tmp_path):
    def next_step(status=TargetStatus.PENDING, **outcome):
        lemma = Operation("id", "L", "a.dfy", 1, status, **outcome)
        return Proof.of(SynthesisResult((lemma,)), Tree(tmp_path, {})).next_step

    assert "`find_lemmas`" in next_step(errors=("a postcondition could not be proved",))
    assert "not proved: M.A, M.B. `verify`" in next_step(waits_for=("M.A", "M.B"))
    assert next_step(note="Dafny rejects the file. Fix that first.") == ""
    assert next_step(TargetStatus.VERIFIED) == ""
