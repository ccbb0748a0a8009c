"""`init` reads what a repository's CI really runs."""

import json
import tomllib
from pathlib import Path
from types import SimpleNamespace

import pytest
import yaml

from lemmabot.cli.commands import init
from lemmabot.cli.commands.init import WORKFLOW_PATH
from lemmabot.cli.first_settings import FirstSettings
from lemmabot.config import CONFIG_PATH, parse_config
from lemmabot.dafny.project.survey.scripts import scripts_of
from tests.support.checkout import commit, git
from tests.support.proofs import tree_of

CI = ".github/workflows/ci.yml"
SOURCES = {"src/a.dfy": "", "src/b.dfy": "", "src/math/m.dfy": ""}
OLD_SCRIPT = {"bench/image.sh": "DAFNY_VERSION=4.4.0\nDAFNY_VERSION=4.4.0\n"}
LINEAR = "disable-nonlinear-arithmetic"
NONLINEAR_LEMMA = "lemma Grows(x: nat, k: nat) ensures x * k <= (x + 1) * k {}\n"
NIGHTLY = "nightly-2026-05-22-b1f59b5"
UNINSTALLED = {".dafny-version": "4.1.0\n"}


def workflow(job, top="on: push"):
    return {CI: f"{top}\njobs:\n  verify:\n    {job}\n"}


def surveyed(files):
    tree = tree_of(SOURCES | files)
    settings = FirstSettings.of(tree, scripts_of(tree))
    return parse_config(settings.as_toml().encode()), "\n".join(settings.explanation())


def setup(version):
    return (
        f"steps: [{{uses: dafny-lang/setup-dafny-action@v1, with: {{dafny-version: {version}}}}}]"
    )


@pytest.mark.parametrize(
    ("files", "version"),
    [
        (workflow(setup("'${{ env.dafny }}'"), "on: [push]\nenv: {dafny: 4.8.1}"), "4.8.1"),
        (workflow("env: {V: 4.10.0}\n    " + setup("'${{ env.V }}'")), "4.10.0"),
        (
            workflow(
                "strategy: {matrix: {v: [4.9.0, 4.10.0, nightly]}}\n    "
                + setup("'${{ matrix.v }}'")
            ),
            "4.10.0",
        ),
        (
            workflow(
                "strategy: {matrix: {include: [{v: 4.7.0}]}}\n    " + setup("'${{ matrix.v }}'")
            ),
            "4.7.0",
        ),
        (workflow("strategy: {matrix: {dafny-version: [4.8.0]}}"), "4.8.0"),
        (workflow(setup(NIGHTLY)), NIGHTLY),
        (workflow(f"steps: [{{run: unzip dafny-{NIGHTLY}-x64-ubuntu-22.04.zip}}]"), NIGHTLY),
        (workflow(f"strategy: {{matrix: {{dafny: [{NIGHTLY}, 4.8.0]}}}}"), "4.8.0"),
        (workflow("{uses: ./.github/workflows/other.yml, with: {dafny: 4.9.0}}"), "4.9.0"),
        (
            workflow(
                "env: {V: 4.6.0}\n    steps: [{run: dotnet tool install -g dafny --version $V}]"
            ),
            "4.6.0",
        ),
        (
            workflow("steps: [{run: sh ci/get.sh}]") | {"ci/get.sh": "DAFNY_VERSION=${1:-4.5.0}"},
            "4.5.0",
        ),
        (
            workflow(setup("4.8.1"))
            | {".github/workflows/a.yml": workflow(setup("4.11.0"), "on: schedule")[CI]},
            "4.8.1",
        ),
        ({CI: '# dafny-version: 4.0.0\n\t{ dafny-version: "4.8.1"'}, "4.8.1"),
        (
            {CI: b"\xef\xbb\xbf" + workflow(setup("4.8.1"))[CI].replace("\n", "\r\n").encode()},
            "4.8.1",
        ),
    ],
)
def test_the_version_is_the_one_that_ci_installs_and_another_is_mentioned(files, version):
    config, said = surveyed(files | OLD_SCRIPT)

    assert config.dafny.version == version
    assert "bench/image.sh names 4.4.0, which was not taken" in said


def test_a_workflow_that_is_not_valid_yaml_is_named_with_its_line():
    _, said = surveyed(workflow("env: {V: 4.8.0\n    " + setup("'${{ env.V }}'")))

    assert f"Warning: {CI} is not valid YAML (at line 5)" in said


RULE = "%.ok: %.dfy\n\t$(DAFNY) verify $(ARGS) $<\n"


@pytest.mark.parametrize(
    "files",
    [
        {"Makefile": f"ARGS := --{LINEAR}\nsrc/math/%.ok: ARGS =\n{RULE}"},
        {
            "Makefile": f"A = --{LINEAR}\nD = ./etc/dafnyq verify ${{A}}\nM := src/math\n"
            "$(M)/%.dfy.ok: A :=\n%.dfy.ok: %.dfy\n\t@$(D) $<\n"
        },
        {"Makefile": f"src/math/%.ok:\n\tdafny verify $<\nARGS = \\\n  --{LINEAR}\n{RULE}"},
        {
            "Makefile": f"ARGS = --{LINEAR}\nsrc/math/m.ok: ARGS += --{LINEAR}:false\n"
            "include lib/rules.mk\n",
            "lib/rules.mk": RULE,
        },
        {
            "Makefile": f"all:\n\tdafny verify --{LINEAR} $(ALL)\n",
            "src/math/Makefile": "all:\n\tdafny verify *.dfy\n",
        },
        {
            "verify.sh": f'FLAGS=(--{LINEAR})\ndafny verify "${{FLAGS[@]}}" src/*.dfy\n'
            "dafny verify src/math/*.dfy\n"
        },
    ],
)
def test_a_folder_keeps_its_own_options(files):
    config, _ = surveyed(files)

    assert config.dafny_for("src/a.dfy").options[LINEAR] is True
    assert config.dafny_for("src/math/m.dfy").options[LINEAR] is False


def test_where_sources_disagree_the_workflow_is_taken_and_the_other_named():
    files = workflow("steps: [{run: dafny verify --resource-limit 5e6 src}]")

    config, said = surveyed(
        files | {"old.sh": "dafny verify --resource-limit 9 --isolate-assertions"}
    )

    assert config.dafny.options == {"allow-warnings": False, "resource-limit": 5_000_000}
    assert "old.sh gives --isolate-assertions=true --resource-limit=9, which was not taken" in said


@pytest.mark.parametrize(
    ("files", "setting"),
    [
        (
            {"v.sh": "dafny verify src/*.dfy\ndafny build --no-verify --allow-warnings src/a.dfy"},
            False,
        ),
        ({"v.sh": "dafny verify --allow-warnings src/*.dfy"}, None),
        ({"dfyconfig.toml": "[options]\nallow-warnings = true"}, None),
        ({".dafny-version": "4.4.0"}, None),
    ],
)
def test_warnings_fail_where_they_fail_plain_dafny(files, setting):
    assert surveyed(files)[0].dafny.options.get("allow-warnings") is setting


def test_an_include_that_leaves_the_checkout_is_named():
    _, said = surveyed({"src/a.dfy": 'include "b.dfy"\ninclude "../../sibling/lib.dfy"\n'})

    assert (
        "1 include of files outside the checkout, such as ../../sibling/lib.dfy at src/a.dfy:2"
        in said
    )


@pytest.mark.slow
def test_it_writes_both_files_and_overwrites_nothing(run):
    flags = "--function-syntax 3 --resource-limit=1e3 \\\n\t--unicode-char:false --allow-warnings"
    commit(
        SOURCES
        | UNINSTALLED
        | {"Makefile": f"v:\n\tdafny verify {flags} --standard-libraries src/a.dfy\n"}
    )

    status, said = run("init", "--action", "acme/lemmabot@v1")

    options = {
        "function-syntax": "3",
        "resource-limit": 1000,  # as the flag has it, though this Dafny counts thousands
        "standard-libraries": True,
        "unicode-char": False,
    }
    assert (status, tomllib.loads(Path(CONFIG_PATH).read_text())["dafny"]) == (
        0,
        {"version": "4.1.0", "options": options},
    )
    assert "Could not try the settings. The project pins Dafny 4.1.0" in said
    written = yaml.safe_load(Path(WORKFLOW_PATH).read_text())
    job = written["jobs"]["lemmabot"]
    assert (job["steps"][-1]["uses"], job["timeout-minutes"]) == ("acme/lemmabot@v1", 60)
    assert written["concurrency"]["cancel-in-progress"]

    Path(CONFIG_PATH).write_text('dafny.version = "4.1.0" # Ours.\n')
    assert run("init")[0] == 0
    assert "# Ours." in Path(CONFIG_PATH).read_text()


@pytest.mark.parametrize(
    ("default", "files"),
    [("main", {}), ("stable", workflow("{}", "on: {push: {branches: [stable]}}"))],
)
def test_a_topic_branch_is_not_taken_for_the_default(run, default, files):
    commit(SOURCES | UNINSTALLED | files)
    git("branch", "--move", default)
    git("switch", "--create", "add-lemmabot")

    run("init")

    assert f'branches: ["{default}"]' in Path(WORKFLOW_PATH).read_text()


def test_a_copy_that_was_installed_from_a_clone_names_that_clone_s_origin(run, monkeypatch):
    published = commit(SOURCES | UNINSTALLED)
    git("remote", "add", "origin", "git@github.com:acme/lemmabot.git")
    git("update-ref", "refs/remotes/origin/HEAD", published)
    commit()
    origin = json.dumps({"url": Path.cwd().as_uri(), "dir_info": {}})
    monkeypatch.setattr(init, "distribution", lambda _: SimpleNamespace(read_text=lambda _: origin))

    run("init")

    assert f"uses: acme/lemmabot@{published}" in Path(WORKFLOW_PATH).read_text()


@pytest.mark.dafny4
def test_it_tries_the_settings_and_names_the_option_that_a_file_lacks(run):
    settings = f"[dafny.options]\n{LINEAR} = true\nallow-warnings = false\n"
    commit(
        {
            CONFIG_PATH: settings,
            "math.dfy": NONLINEAR_LEMMA,
            "old.dfy": "function method One(): int { 1 }\n",
            "warns.dfy": "lemma L(x: int) { assume x > 0; }\n",
        }
    )

    _, said = run("init")

    assert f"It verifies with `{LINEAR} = false`" in said
    assert 'It verifies with `function-syntax = "3"`' in said
    assert "Tried warns.dfy: it has warnings" in said
    assert "install-dafny" not in said


@pytest.mark.parametrize("flag", ["--general-traits src", "--general-traits:true src"])
def test_general_traits_is_read_as_the_switch_that_it_once_was(flag):
    config, _ = surveyed(workflow(f"steps: [{{run: 'dafny verify {flag}'}}]"))

    assert config.dafny.options["general-traits"] == "full"


@pytest.mark.slow
def test_settings_that_are_only_tried_are_no_part_of_the_change(run):
    commit({"vendored/a.dfy": "lemma Wrong() ensures false { }"})
    trial = ("check", "--base", "HEAD", "--settings", CONFIG_PATH, "--json")

    status, data = run(*trial, files={CONFIG_PATH: 'exclude = ["vendored/**"]'})

    assert (status, data["findings"]) == (0, [])

    commit({})
    status, data = run("check", "--base", "HEAD~1", *trial[3:])

    assert (status, [each["kind"] for each in data["findings"]]) == (1, ["assumption"])
