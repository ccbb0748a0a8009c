"""Which files a change can affect, and what loosens the settings. No Dafny is needed to tell."""

import pytest

from lemmabot.config import CONFIG_PATH, load_config
from lemmabot.dafny.source import outline
from lemmabot.dafny.source.lexer import scan
from lemmabot.errors import LemmabotError
from lemmabot.proofs.affected_files import MAX_FILES, select
from lemmabot.proofs.change import read_change
from lemmabot.proofs.settings_changes import emptied_projects, ignored_options, loosened_settings
from lemmabot.proofs.unverified_files import unverified_files
from lemmabot.tree import MAX_FILE_BYTES
from tests.support.proofs import change

INCLUDES = {
    "base.dfy": "const base := 1",
    "lib/middle.dfy": 'include "../base.dfy"',
    "top.dfy": 'include "lib/middle.dfy"'.encode("utf-16"),
    "mentions.dfy": '// include "base.dfy"',
    "apart.dfy": "",
}
PROJECT = {
    "dfyconfig.toml": 'includes = ["src/**/*.dfy"]\nexcludes = ["src/gen/*.dfy"]\n[options]\n',
    "src/a.dfy": "module A {}",
    "src/b.dfy": "module B { import A }",
    "src/c.dfy": "module C { import B }",
    "src/d.dfy": "module D { /* not A */ }",
    "test/t.dfy": "module T { import A }",
}


def selected(base, edits):
    scope = change(base, edits)
    return select(scope, load_config(scope.base))


def trusted(base, edits):
    scope = change(base, edits)
    config = load_config(scope.base)
    selection = select(scope, config)
    return list(unverified_files(scope, config, selection, read_change(selection)))


def missing_submodules(selection):
    return {unit.program.missing_submodule for unit in selection.units} - {""}


def paths(selection):
    assert selection.breakdowns == []
    return [unit.path for unit in selection.units]


@pytest.mark.parametrize(
    ("edits", "affected"),
    [
        ({"base.dfy": "const base := 2"}, ["base.dfy", "lib/middle.dfy", "top.dfy"]),
        ({"top.dfy": ""}, ["top.dfy"]),
        ({"base.dfy": None}, ["lib/middle.dfy", "top.dfy"]),
        ({"base.dfy": None, "z.dfy": INCLUDES["base.dfy"]}, ["lib/middle.dfy", "top.dfy", "z.dfy"]),
        ({"pyproject.toml": "x = 1"}, []),
    ],
)
def test_a_change_affects_its_files_and_all_that_include_them(edits, affected):
    assert paths(selected(INCLUDES, edits)) == affected


def test_a_project_is_affected_whole_and_files_outside_it_are_named():
    selection = selected(PROJECT, {"src/a.dfy": "module A { const c := 1 }", "src/gen/g.dfy": "//"})

    assert paths(selection) == ["src/a.dfy", "src/b.dfy", "src/c.dfy", "src/d.dfy"]
    assert len({unit.program for unit in selection.units}) == 1
    assert selection.unchecked == {
        "src/gen/g.dfy": "excluded by `dfyconfig.toml`",
        "test/t.dfy": "not among the includes of `dfyconfig.toml`",
    }


def test_a_file_outside_the_project_is_verified_when_the_project_includes_it():
    base = PROJECT | {"src/d.dfy": 'include "../extra.dfy"', "extra.dfy": ""}

    assert "extra.dfy" in paths(selected(base, {"extra.dfy": "// edited"}))


def test_new_options_affect_the_whole_project_and_a_comment_in_its_file_does_not():
    settings = PROJECT["dfyconfig.toml"]

    assert paths(selected(PROJECT, {"dfyconfig.toml": f"{settings}# A remark."})) == []
    assert len(paths(selected(PROJECT, {"dfyconfig.toml": f"{settings}resource-limit = 9"}))) == 4


def test_files_that_the_change_cannot_affect_are_not_parsed(monkeypatch):
    scanned = []
    monkeypatch.setattr(outline, "scan", lambda text: scanned.append(text) or scan(text))
    edited, apart = "module Edited {}", "module Apart {}"

    assert paths(selected({"apart.dfy": apart}, {"a.dfy": edited})) == ["a.dfy"]
    assert edited in scanned
    assert apart not in scanned


def test_a_file_moved_to_where_it_is_not_checked_counts_as_deleted():
    selection = selected(PROJECT, {"src/d.dfy": None, "src/gen/d.dfy": PROJECT["src/d.dfy"]})

    assert list(selection.deleted) == ["src/d.dfy"]


def test_an_include_that_leaves_the_checkout_stops_only_the_change_that_touches_it():
    outside = {"odd.dfy": 'include "base.dfy"\ninclude "../out.dfy"'}

    assert "odd.dfy:2" in selected(INCLUDES, outside).breakdowns[0]
    near = selected(INCLUDES | outside, {"base.dfy": ""})
    assert (near.breakdowns, list(near.unchecked)) == ([], ["odd.dfy"])


SUBMODULES = {".gitmodules": '[submodule "x"]\r\n\tpath = libs/math\r\n\turl = ../math\r\n'}


@pytest.mark.parametrize(
    "files",
    [
        {"base.dfy": 'include "libs/math/src/Math.dfy"'},
        {"dfyconfig.toml": '[options]\nlibrary = ["libs/math/dfyconfig.toml"]'},
        {"dfyconfig.toml": '[options]\nlibrary = ["libs/math/math.doo"]'},
        {"dfyconfig.toml": 'includes = ["*.dfy", "libs/math/**/*.dfy"]'},
        {"dfyconfig.toml": 'base = "libs/math/options.toml"'},
    ],
)
def test_an_absent_submodule_is_named_with_its_command(files):
    selection = selected(INCLUDES | SUBMODULES | files, {"top.dfy": 'include "base.dfy"'})

    (complaint,) = {*selection.breakdowns, *missing_submodules(selection)}

    assert "`git submodule update --init --recursive libs/math`" in complaint


def test_a_file_that_is_gone_from_a_present_submodule_is_left_for_dafny_to_report():
    base = SUBMODULES | {"libs/math/Other.dfy": ""}

    assert missing_submodules(selected(base, {"a.dfy": 'include "libs/math/Math.dfy"'})) == set()


def test_an_edited_file_that_no_project_lists_is_verified_with_its_users():
    base = PROJECT | {"test/u.dfy": "module U { import T }", "test/v.dfy": "module V {}"}

    assert paths(selected(base, {"test/t.dfy": "module T {}"})) == ["test/t.dfy", "test/u.dfy"]


def test_a_file_is_verified_once_for_each_way_in_which_projects_list_it():
    listing = 'includes = ["../src/d.dfy"]\n[options]\n'
    base = PROJECT | {"ci/same.toml": listing, "ci/strict.toml": f"{listing}resource-limit = 9"}

    units = selected(base, {"src/d.dfy": "module D {}"}).units

    assert [(u.program.project, u.before.options) for u in units if u.path == "src/d.dfy"] == [
        ("dfyconfig.toml", {}),
        ("ci/same.toml", {}),
        ("ci/strict.toml", {"resource-limit": 9}),
    ]


@pytest.mark.parametrize("edit", ["includes = [", 'includes = ["*.dfy"]\nbase = "gone.toml"'])
def test_a_project_file_that_the_change_breaks_is_a_breakdown(edit):
    selection = selected({"ci.toml": 'includes = ["*.dfy"]', "a.dfy": ""}, {"ci.toml": edit})

    assert ["ci.toml" in complaint for complaint in selection.breakdowns] == [True]


def test_a_file_that_the_project_passed_over_is_new_once_it_is_included():
    selection = selected(PROJECT | {"x.dfy": "//"}, {"src/d.dfy": 'include "../x.dfy"'})

    assert [unit.path for unit in selection.units if unit.before is None] == ["x.dfy"]


def test_a_file_that_joins_a_project_is_new():
    selection = selected(PROJECT, {"dfyconfig.toml": 'includes = ["src/*.dfy", "test/*.dfy"]'})

    assert [unit.path for unit in selection.units if unit.before is None] == ["test/t.dfy"]


@pytest.mark.parametrize(
    ("old", "new", "governed"),
    [
        ("", '[[directory]]\npath = "lib"\noptions = { manual-triggers = true }', "lib/middle.dfy"),
        ("", '[[directory]]\npath = "apart.dfy"\nversion = "4.8"', "apart.dfy"),
        ('exclude = ["apart.dfy"]', "", "apart.dfy"),
    ],
)
def test_edited_settings_affect_what_they_govern(old, new, governed):
    assert paths(selected(INCLUDES | {CONFIG_PATH: old}, {CONFIG_PATH: f"{new}\n#"})) == [governed]


def test_a_file_that_is_edited_with_the_settings_is_verified_under_the_old_and_the_new():
    base = {"a.dfy": "", CONFIG_PATH: "[dafny.options]\nenforce-determinism = true"}

    units = selected(base, {"a.dfy": "const c := 1", CONFIG_PATH: "#"}).units

    assert [unit.program.options for unit in units] == [{"enforce-determinism": True}, {}]


@pytest.mark.parametrize(("start", "expected"), [('include "base.dfy"', ["huge.dfy"]), ("", [])])
def test_a_file_too_large_to_verify_needs_accepting_if_it_includes_the_edit(start, expected):
    base = INCLUDES | {"huge.dfy": start.encode() + b" " * (MAX_FILE_BYTES + 1)}

    findings = trusted(base, {"base.dfy": "const base := 2"})

    assert [finding.file for finding in findings] == expected


@pytest.mark.parametrize(("user", "expected"), [("", ["drafts.dfy"]), ('include "drafts.dfy"', [])])
def test_an_excluded_file_needs_accepting_when_it_is_first_included(user, expected):
    base = {CONFIG_PATH: 'exclude = ["drafts.dfy"]', "drafts.dfy": "//", "old.dfy": user}

    findings = trusted(base, {"new.dfy": 'include "drafts.dfy"'})

    assert [finding.file for finding in findings] == expected


def test_a_changed_compiled_library_needs_accepting_and_its_users_are_verified():
    base = {"dfyconfig.toml": '[options]\nlibrary = "lib.doo"', "lib.doo": b"\0old", "a.dfy": ""}
    edits = {"lib.doo": b"\0new"}

    assert paths(selected(base, edits)) == ["a.dfy"]
    assert [finding.file for finding in trusted(base, edits)] == ["lib.doo"]


@pytest.mark.parametrize(("old", "is_whole"), [("", True), ("module B {}", False)])
def test_a_name_declared_twice_is_left_for_dafny_unless_the_project_had_such_a_clash(old, is_whole):
    selection = selected(PROJECT | {"src/old.dfy": old}, {"src/new.dfy": "module A {}"})

    (program,) = (unit.program for unit in selection.units if unit.path == "src/new.dfy")

    assert ("src/a.dfy" in program.files) is is_whole


def test_a_change_past_the_limit_is_refused():
    with pytest.raises(LemmabotError, match=f"the limit is {MAX_FILES}"):
        selected({}, {f"{number}.dfy": "" for number in range(MAX_FILES + 1)})


def with_project(text):
    return {"dfyconfig.toml": PROJECT["dfyconfig.toml"] + text}


@pytest.mark.parametrize(
    ("edits", "said"),
    [
        (with_project("relax-definite-assignment = true"), "sets `relax-definite-assignment`"),
        (with_project('filter-symbol = "Easy"'), "sets `filter-symbol` to `Easy`"),
        (with_project("function-syntax = 3"), "changes `function-syntax` to `3`"),
        ({"dfyconfig.toml": 'includes = ["src/a.dfy"]'}, "leaves `src/b.dfy`"),
        (
            {"src/new/dfyconfig.toml": "includes = []", "src/new/n.dfy": "//"},
            None,
        ),
        ({"dfyconfig.toml": 'excludes = ["src/gen/*.dfy", "later"]'}, "excludes `later`"),
        ({CONFIG_PATH: 'exclude = ["src/d.dfy"]'}, "leaves `src/d.dfy`"),
        ({CONFIG_PATH: 'exclude = ["later"]'}, "excludes `later`"),
        (with_project("resource-limit = 9\nenforce-determinism = true"), None),
    ],
)
def test_loosened_settings_need_accepting(edits, said):
    scope = change(PROJECT, edits)

    findings = loosened_settings(scope, load_config(scope.base))

    assert [said in finding.message for finding in findings] == ([True] if said else [])


def test_an_edit_to_an_excluded_file_that_others_trust_needs_accepting():
    base = INCLUDES | {CONFIG_PATH: 'exclude = ["base.dfy"]'}

    (finding,) = trusted(base, {"base.dfy": "const base := 2"})

    assert finding.file == "base.dfy"
    assert "`lib/middle.dfy`, `top.dfy`" in finding.message


@pytest.mark.parametrize(
    ("edits", "expected"),
    [
        ({"base.dfy": "const base := 2"}, ["lib/middle.dfy"]),
        ({"base.dfy": "const base := 1 // One."}, []),
        ({"top.dfy": 'include "lib/middle.dfy" const top := 1'}, []),
    ],
)
def test_an_excluded_file_needs_accepting_when_what_it_rests_on_changes(edits, expected):
    findings = trusted(INCLUDES | {CONFIG_PATH: 'exclude = ["lib"]'}, edits)

    assert [finding.file for finding in findings] == expected


@pytest.mark.parametrize(("glob", "expected"), [("gone/*.dfy", ["blocks"]), ("src/a.dfy", [])])
def test_a_project_that_is_left_without_a_file_fails(glob, expected):
    findings = emptied_projects(change(PROJECT, {"dfyconfig.toml": f'includes = ["{glob}"]'}))

    assert [finding.weight for finding in findings] == expected


def test_options_that_dafny_is_not_given_are_named():
    options = 'warn-shadowing = true\nboogie = "-x"'
    scope = change(PROJECT | with_project(options), {"src/d.dfy": ""})

    ignored = ignored_options(scope, select(scope, load_config(scope.base)))

    assert ignored == {"dfyconfig.toml": "Dafny was not given `boogie`"}
