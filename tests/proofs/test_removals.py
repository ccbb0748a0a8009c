"""A removed contract passes only if it lives on with the same meaning."""

import pytest

from lemmabot.config import load_config
from lemmabot.proofs.affected_files import select
from lemmabot.proofs.change import read_change
from lemmabot.proofs.contract_changes import removed_guarantees
from tests.support.proofs import change


@pytest.mark.parametrize(("precondition", "findings"), [("x > 0", 0), ("true", 1)])
def test_a_lemma_lives_on_only_if_a_function_that_it_takes_keeps_its_domain(precondition, findings):
    text = "function Root(x: int): int requires %s { x }\nlemma %s ensures Root.requires(1) {}"
    head = text % (precondition, "Both() ensures 1 > 0")
    scope = change({"a.dfy": text % ("x > 0", "Accepts()")}, {"a.dfy": head})

    history = read_change(select(scope, load_config(scope.base)))

    assert len(list(removed_guarantees(history))) == findings
