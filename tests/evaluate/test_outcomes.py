import pytest

from lemmabot.analysis.contracts import Contract
from lemmabot.evaluate.outcomes import OutcomeSearch
from tests.support.dafny import program_of


@pytest.mark.parametrize(
    ("promise", "is_impossible"), [("r == count", False), ("count < r < count + 1", True)]
)
def test_an_object_may_be_in_its_own_footprint(promise, is_impossible):
    program = program_of(f"""
        class Counter {{
          ghost var Repr: set<object>
          var count: int
          method Read() returns (r: int) requires this in Repr modifies Repr
            ensures Repr == old(Repr) && {promise}
        }}
    """)
    search = OutcomeSearch(Contract(program, program.find("Read")))

    assert search.seems_impossible(next(search.inputs(10_000))) is is_impossible
