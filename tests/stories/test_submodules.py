"""Includes that lead into another repository."""

import pytest

from tests.stories.steps import opened
from tests.support.github.people import submodule

FACTS = {"facts.dfy": "lemma Fact(n: nat) ensures n + 1 > 0 {}\n"}
USER = {"user.dfy": 'include "lib/facts.dfy"\nlemma Use() ensures true { Fact(1); }\n'}


def with_library(hub, name, *, private):
    library = hub.github.create_repository(name, FACTS, private=private)
    modules = f'[submodule "lib"]\n\tpath = lib\n\turl = {library.clone_url}\n'
    hub.repo.commit({".gitmodules": modules, "lib": submodule(library.branches["main"]), **USER})
    return opened(hub, {"user.dfy": USER["user.dfy"].replace("Fact(1)", "Fact(2)")})


def test_a_public_submodule_on_the_same_host_is_fetched(hub):
    pull = with_library(hub, "library/open", private=False)

    assert pull.check("proofs").title == "1 declaration proved in 1 file"


def test_a_submodule_that_cannot_be_read_is_never_a_pass(hub):
    pull = with_library(hub, "library/closed", private=True)

    assert pull.check("proofs").conclusion == "action_required"
    assert "submodule" in pull.check("proofs").summary


@pytest.mark.parametrize(
    ("private", "conclusion", "said"),
    [(False, "failure", "Fits"), (True, "action_required", "could not be read")],
)
def test_a_bumped_submodule_that_a_project_takes_in_by_a_glob_is_no_pass(
    hub, private, conclusion, said
):
    limits = {"l.dfy": "const limit := 1\n"}
    library = hub.github.create_repository(f"library/{conclusion}", limits, private=private)
    modules = f'[submodule "deps"]\n\tpath = deps\n\turl = {library.clone_url}\n'
    project = {"dfyconfig.toml": "", "a.dfy": "lemma Fits() ensures limit == 1 {}\n"}
    hub.repo.commit(
        {".gitmodules": modules, "deps": submodule(library.branches["main"]), **project}
    )
    library.commit({"l.dfy": "const limit := 2\n"})

    pull = opened(hub, {"deps": submodule(library.branches["main"])})

    assert pull.check("proofs").conclusion == conclusion
    assert said in pull.check("proofs").summary
