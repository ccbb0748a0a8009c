"""A file is loaded with what its project gives it: other files, options and a version."""

import pytest

from lemmabot.config import CONFIG_PATH, load_config
from lemmabot.dafny.project.load import load_program
from lemmabot.dafny.project.options import flags
from lemmabot.errors import LemmabotError
from tests.support.proofs import tree_of


def load(files, path="a.dfy"):
    tree = tree_of({"a.dfy": ""} | files)
    return load_program(tree, load_config(tree), path)


def test_includes_are_followed_through_cycles_and_not_through_comments():
    program = load(
        {
            "a.dfy": 'include "lib\\\\b.dfy"\n// include "c.dfy"',
            "lib/b.dfy": 'include "../a.dfy"',
            "c.dfy": "",
        }
    )

    assert sorted(program.files) == ["a.dfy", "lib/b.dfy"]


@pytest.mark.parametrize(
    "target", ["../b.dfy", "/b.dfy", "file:///b.dfy", "x/%2e%2e/b.dfy", "C:/b.dfy", "b.txt"]
)
def test_an_include_that_could_leave_the_checkout_is_refused_at_its_line(target):
    with pytest.raises(LemmabotError, match=r"a\.dfy:2: the include of"):
        load({"a.dfy": f'\n// First.\ninclude "{target}"', "b.txt": ""})


def test_a_project_is_read_whole_unless_its_files_declare_a_name_twice():
    files = {
        "dfyconfig.toml": 'includes = ["*.dfy", "src/**/*.dfy"]\nexcludes = ["src/old/*.dfy"]',
        "a.dfy": "module A { import Std.B  const c := Loose }",
        "src/b.dfy": 'module {:extern "b"} /* why */ Std.B refines C {}',
        "src/c.dfy": "abstract module C {}",
        "src/old/c.dfy": "abstract module C {}",
        "src/unused.dfy": "module Unused { module C {} }",
        "loose.dfy": "const Loose := Red",
        "color.dfy": "datatype Color = Red | Green",
    }

    clashing = files | {"main1.dfy": "method Main() {}", "main2.dfy": "method Main() {}"}

    assert set(load(files).files) == files.keys() - {"dfyconfig.toml", "src/old/c.dfy"}
    assert load(files).inputs == ("a.dfy",)
    assert load(clashing).visible == ("src/b.dfy", "src/c.dfy")
    assert load(clashing, "loose.dfy").visible == ("color.dfy",)


def test_an_inherited_library_is_looked_for_beside_the_project_that_inherits_it():
    files = {
        "base.toml": '[options]\nlibrary = ["lib/l.dfy"]',
        "app/dfyconfig.toml": 'base = "../base.toml"\nincludes = ["a.dfy"]',
        "app/a.dfy": "",
        "app/lib/l.dfy": "",
    }

    assert load(files, "app/a.dfy").visible == ("app/lib/l.dfy",)


def test_options_come_from_the_base_project_then_the_project_then_each_directory():
    program = load(
        {
            "shared.toml": "[options]\nresource-limit = 5e6\nfunction-syntax=3\nunicode-char=true",
            "src/dfyconfig.toml": 'base = "../shared.toml"\n[options]\nunicode-char = false',
            CONFIG_PATH: """
                [dafny]
                version = "4.8"
                [[directory]]
                path = "src"
                version = "4.9.1"
                options = { resource-limit = 1000, allow-warnings = true }
                """,
            "src/a.dfy": "",
        },
        "src/a.dfy",
    )

    assert (program.version, program.options["resource-limit"]) == ("4.9.1", 1000)
    assert flags(program.options, (4, 9, 1)) == ["--function-syntax=3", "--unicode-char=false"]


def test_options_that_run_programs_or_skip_proofs_never_reach_dafny():
    unsafe = 'plugin = ["x.dll"]\nsolver-path = "x"\nfilter-symbol = "X"\nprelude = "x.bpl"'

    assert load({"dfyconfig.toml": f"[options]\n{unsafe}"}).options == {}
    with pytest.raises(LemmabotError, match="does not pass plugin to Dafny"):
        load({CONFIG_PATH: '[dafny.options]\nplugin = "x.dll"'})


@pytest.mark.parametrize(
    ("file", "text", "complaint"),
    [
        ("dfyconfig.toml", "exclude = []", "unknown key exclude. Did you mean excludes"),
        (
            "dfyconfig.toml",
            "[options]\nresource-limt = 1",
            "resource-limt. Did you mean resource-limit",
        ),
        ("dfyconfig.toml", '[options]\nfunction-syntax = "4 --plugin=x"', "Write 3 or 4"),
        ("dfyconfig.toml", "[options]\nresource-limit = nan", "Write a whole number"),
        ("dfyconfig.toml", 'base = "dfyconfig.toml"', "leads back to it"),
        ("dfyconfig.toml", 'base = "gone.toml"', "gone.toml does not exist"),
        ("dfyconfig.toml", "includes = 3", "paths in quotes"),
        ("dfyconfig.toml", "includes = [", "not valid TOML"),
        (CONFIG_PATH, "[dafny.options]\nunicode-chars = true", "Did you mean unicode-char"),
    ],
)
def test_a_mistake_in_the_settings_gets_its_file_and_a_next_step(file, text, complaint):
    with pytest.raises(LemmabotError) as raised:
        load({file: text})

    assert file in str(raised.value)
    assert complaint in str(raised.value)


@pytest.mark.parametrize(
    ("written", "switch", "choice"),
    [("true", "true", "full"), ("false", "false", "legacy"), ('"datatype"', "true", "datatype")],
)
def test_general_traits_is_a_switch_before_dafny_4_4(written, switch, choice):
    options = load({"dfyconfig.toml": f"[options]\ngeneral-traits = {written}"}).options

    assert [flags(options, (4, minor, 0)) for minor in (1, 2, 3, 4)] == [
        [],
        *[[f"--general-traits={switch}"]] * 2,
        [f"--general-traits={choice}"],
    ]


@pytest.mark.parametrize(
    ("pin", "system", "files"),
    [
        ("4.11", "linux", ["a.dfy", "lib/B.dfy"]),
        ("4.11.0", "linux", ["a.dfy", "lib/B.dfy"]),
        ("4.11.1", "linux", ["a.dfy", "lib/c.dfy"]),
        ("v4.12", "linux", ["a.dfy", "lib/c.dfy"]),
        ("4.12", "darwin", ["a.dfy", "lib/B.dfy"]),
    ],
)
def test_globs_respect_case_on_linux_after_dafny_4_11_0(monkeypatch, pin, system, files):
    monkeypatch.setattr("sys.platform", system)
    project = 'includes = ["a.dfy", "lib/b.dfy", "lib/c.dfy"]\nexcludes = ["lib/C.dfy"]'
    sources = {"lib/B.dfy": "module B {}", "lib/c.dfy": "module C {}"}

    program = load(sources | {"dfyconfig.toml": project, CONFIG_PATH: f'dafny.version = "{pin}"'})

    assert sorted(program.files) == files


def test_a_repository_cannot_name_the_solver():
    assert load({"dfyconfig.toml": '[options]\nsolver-path = "./z3"'}).options == {}
    with pytest.raises(LemmabotError, match="does not pass solver-path"):
        load({CONFIG_PATH: '[dafny.options]\nsolver-path = "./z3"'})


@pytest.mark.parametrize(
    ("default", "expected"),
    [
        ("transparent", ["Marked"]),
        ("autoRevealDependencies", ["Marked"]),
        ("opaque", ["Plain", "Marked"]),
    ],
)
def test_the_default_opacity_holds_for_functions_that_do_not_choose(default, expected):
    text = """
        function Plain(): int { 1 }
        opaque function Marked(): int { 1 }
        function {:transparent} Open(): int { 1 }
        function Undefined(): int
        least predicate Reaches() { true }
        const Size := 1
        lemma Holds() {}"""
    settings = f'[options]\ndefault-function-opacity = "{default}"'

    program = load({"a.dfy": text, "dfyconfig.toml": settings})

    assert [d.name for d in program.declarations if program.is_opaque(d)] == expected
