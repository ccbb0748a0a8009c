"""`--base REF` in a person's own checkout."""

import pytest

from lemmabot.config import Config
from lemmabot.errors import LemmabotError
from lemmabot.git.local import work_tree_scope
from lemmabot.proofs.affected_files import select
from tests.support.dafny import write_tree


async def test_the_work_tree_is_compared_with_the_merge_base(checkout):
    checkout.commit({name: f"// {name}" for name in ("same.dfy", "edited.dfy", "deleted.dfy")})
    checkout.git("switch", "--create", "topic")
    checkout.commit({"committed.dfy": "// new", ".gitignore": "build/"})
    checkout.git("switch", "main")
    checkout.commit({"same.dfy": "// main has moved on"})
    checkout.git("switch", "topic")
    write_tree(checkout.root, {"edited.dfy": "// edited", "é new.dfy": "//", "build/x.dfy": "//"})
    (checkout.root / "deleted.dfy").unlink()

    scope = await work_tree_scope(checkout.root, "main")

    assert scope.paths == ("committed.dfy", "deleted.dfy", "edited.dfy", "é new.dfy")
    assert scope.base.read("edited.dfy") == b"// edited.dfy"
    assert scope.base.read("committed.dfy") is None


async def test_a_renamed_and_edited_file_keeps_its_past(checkout):
    text = "".join(f"lemma L{n}() {{}}\n" for n in range(6))
    checkout.commit({"old.dfy": text})
    (checkout.root / "old.dfy").unlink()
    write_tree(checkout.root, {"src/new.dfy": f"{text}lemma More() {{}}\n"})

    scope = await work_tree_scope(checkout.root, "main")

    assert scope.renames == {"src/new.dfy": "old.dfy"}


async def test_line_ends_that_git_converts_are_no_change(checkout):
    checkout.commit({"a.dfy": b"lemma L() {}\n"})
    write_tree(checkout.root, {"a.dfy": b"lemma L() {}\r\n"})

    assert (await work_tree_scope(checkout.root, "main")).paths == ()


async def test_a_submodule_changes_with_its_files(checkout, new_checkout):
    library = new_checkout("project/lib")
    library.commit({"facts.dfy": "// one", "other.dfy": "// other"})
    checkout.commit({"a.dfy": 'include "lib/facts.dfy"'})
    assert (await work_tree_scope(checkout.root, "main")).paths == ()

    library.commit({"facts.dfy": "// two"})

    assert (await work_tree_scope(checkout.root, "main")).paths == ("lib/facts.dfy",)


async def test_a_submodule_whose_old_commit_is_missing_counts_as_new(checkout, new_checkout):
    new_checkout("project/lib").commit({"facts.dfy": "// one"})
    checkout.commit({"a.dfy": 'include "lib/facts.dfy"'})
    (checkout.root / "lib").rename(checkout.root.parent / "elsewhere")
    new_checkout("project/lib").commit({"facts.dfy": "// two"})

    assert (await work_tree_scope(checkout.root, "main")).paths == ("lib/facts.dfy",)


@pytest.mark.parametrize("reference", ["mian", "--all"])
async def test_an_unknown_base_is_named(checkout, reference):
    checkout.commit({"a.dfy": ""})

    with pytest.raises(LemmabotError, match=f"no commit called {reference}"):
        await work_tree_scope(checkout.root, reference)


@pytest.mark.parametrize(
    "project",
    ['includes = ["**/*.dfy"]', "", 'includes = ["a.dfy"]\n[options]\nlibrary = ["deps"]'],
)
async def test_a_bumped_submodule_affects_a_project_that_never_spells_a_path_into_it(
    project, checkout, new_checkout
):
    library = new_checkout("project/deps")
    library.commit({"facts.dfy": "const limit := 1"})
    checkout.commit({"dfyconfig.toml": project, "a.dfy": "lemma L() ensures limit == 1 {}"})
    library.commit({"facts.dfy": "const limit := 2"})

    scope = await work_tree_scope(checkout.root, "main")

    (unit,) = (unit for unit in select(scope, Config()).units if unit.path == "a.dfy")
    texts = [program.files["deps/facts.dfy"].text for program in (unit.before, unit.program)]
    assert texts == ["const limit := 1", "const limit := 2"]


async def test_a_submodule_is_no_change_until_it_is_first_used(checkout, new_checkout):
    library = new_checkout("project/lib")
    library.commit({"facts.dfy": "// one"})
    checkout.commit({"a.dfy": ""})
    assert (await work_tree_scope(checkout.root, "main")).paths == ()

    write_tree(checkout.root, {"a.dfy": 'include "lib/facts.dfy"'})

    assert (await work_tree_scope(checkout.root, "main")).paths == ("a.dfy", "lib/facts.dfy")


async def test_a_change_reaches_through_a_file_that_git_ignores(checkout):
    files = {"a.dfy": 'include "gen/g.dfy"', "gen/g.dfy": 'include "../k.dfy"', "k.dfy": ""}
    checkout.commit(files | {".gitignore": "gen/"})
    write_tree(checkout.root, {"k.dfy": "const k := 1"})

    units = select(await work_tree_scope(checkout.root, "main"), Config()).units

    tracked = {unit.path: unit.is_tracked for unit in units}
    assert tracked == {"a.dfy": True, "k.dfy": True, "gen/g.dfy": False}


async def test_a_bump_of_a_submodule_that_is_not_checked_out_cannot_be_checked(checkout):
    def point_at(digit):
        checkout.git("update-index", "--add", "--cacheinfo", f"160000,{digit * 40},deps")

    checkout.commit({"dfyconfig.toml": ""})
    point_at("1")
    checkout.git("commit", "--message=Add a submodule")
    assert select(await work_tree_scope(checkout.root, "main"), Config()).breakdowns == []

    point_at("2")
    scope = await work_tree_scope(checkout.root, "main")

    assert "git submodule update" in select(scope, Config()).breakdowns[0]
    assert select(scope, Config(exclude=("deps",))).breakdowns == []
