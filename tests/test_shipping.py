import ast
import json
import os
import re
import subprocess
import sys
import tomllib
import zipfile
from importlib.metadata import packages_distributions, requires

import pytest

from benchmarks.speed_sources import small_file
from tests.support.dafny import INSTALLATIONS
from tests.support.wheel import CHECKOUT

WITHOUT_THE_SERVICE = [
    sys.executable,
    "-c",
    "import tests.support.engine_only, lemmabot.cli; lemmabot.cli.main()",
]


@pytest.fixture(scope="module")
def project(tmp_path_factory):
    folder = tmp_path_factory.mktemp("elsewhere")
    (folder / "spec.dfy").write_text(small_file(3, body=False))
    (folder / "answer.dfy").write_text(
        "// Requirement: y is the larger of x and 3.\n" + small_file(3)
    )
    author = ["-c", "user.name=author", "-c", "user.email=author@example.com"]
    for step in (["init"], ["add", "spec.dfy"], ["commit", "--no-gpg-sign", "-m", "Begin"]):
        subprocess.run(["git", *author, *step], cwd=folder, check=True, capture_output=True)
    return folder


def run(command, project, **more):
    cache = project / ".git/cache"
    settings = {"PATH": INSTALLATIONS.search_path, "LEMMABOT_CACHE_DIR": str(cache), **more}
    settings.setdefault("PYTHONPATH", "")  # an inherited one could hide the installed wheel
    done = subprocess.run(
        command, cwd=project, env=os.environ | settings, capture_output=True, text=True
    )
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def shipped_files(*places):
    paths = [
        path for place in places for path in (CHECKOUT / place, *(CHECKOUT / place).rglob("*"))
    ]
    kept = [path for path in paths if path.is_file() and "__pycache__" not in path.parts]
    return {path.relative_to(CHECKOUT).as_posix() for path in kept}


def test_the_wheel_holds_all_the_code_templates_and_examples(wheel):
    wanted = {path.removeprefix("bot/") for path in shipped_files("bot")}
    wanted |= {f"lemmabot/_data/{p}" for p in shipped_files("templates", "examples", "app.yml")}
    with zipfile.ZipFile(wheel) as archive:
        assert {name for name in archive.namelist() if name.startswith("lemmabot/")} == wanted


def test_the_installed_wheel_synthesizes_from_another_folder(installed_lemmabot, project):
    where = [installed_lemmabot.with_name("python"), "-c", "import lemmabot; print(lemmabot)"]
    assert str(installed_lemmabot.parents[1]) in run(where, project)
    assert "VERIFIED" in run([installed_lemmabot, "synthesize", "spec.dfy"], project)


def test_every_package_that_the_code_imports_is_a_declared_dependency():
    imported = set()
    for path in (CHECKOUT / "bot").rglob("*.py"):
        for node in ast.walk(ast.parse(path.read_bytes())):
            if isinstance(node, ast.Import):
                imported |= {alias.name.partition(".")[0] for alias in node.names}
            elif isinstance(node, ast.ImportFrom) and not node.level:
                imported.add(node.module.partition(".")[0])
    providers = packages_distributions()
    needed = {
        providers[name][0].lower().replace("_", "-")
        for name in imported - sys.stdlib_module_names - {"lemmabot"}
    }
    listed = tomllib.loads((CHECKOUT / "pyproject.toml").read_text())["project"]["dependencies"]
    assert needed - {re.match(r"[\w-]+", line)[0] for line in listed} == set()


def test_the_lock_file_covers_the_extras():
    locked = re.findall(r"(?m)^[\w-]+", (CHECKOUT / "requirements.lock").read_text())
    wanted = [line for line in requires("anthropic") if re.search("bedrock|vertex", line)]
    assert wanted
    assert {re.match(r"[\w-]+", line)[0] for line in wanted} <= set(locked)


def test_the_image_installs_each_dafny_that_is_named_where_the_service_looks(tmp_path):
    recipe = (CHECKOUT / "Dockerfile").read_text().replace("\\\n", "")
    (step,) = re.findall(r"(?m)^ARG DAFNY_VERSIONS=.*\nRUN (.*)", recipe)
    (folder,) = re.findall(r"(?m)^ENV .*LEMMABOT_DAFNY_DIR=(\S+)", recipe)
    (tmp_path / "record").write_text('echo "$LEMMABOT_DAFNY_DIR $*"')
    command = ["sh", "-c", step.replace("/opt/lemmabot/bin/lemmabot", "sh record")]

    calls = run(command, tmp_path, DAFNY_VERSIONS="4.8.1 4.11.0").splitlines()

    assert calls == [f"{folder} install-dafny {version}" for version in ("4.8.1", "4.11.0")]


@pytest.mark.parametrize(
    "arguments",
    [
        "check answer.dfy",
        "synthesize spec.dfy",
        "claimcheck answer.dfy",
        "review --base HEAD",
        "targets spec.dfy",
        "gate spec.dfy answer.dfy --target AtLeast",
    ],
)
@pytest.mark.slow
def test_the_engines_commands_need_none_of_the_services_packages(arguments, project):
    command = [*WITHOUT_THE_SERVICE, *arguments.split(), "--json"]
    places = os.pathsep.join([str(CHECKOUT), str(CHECKOUT / "bot")])
    assert json.loads(run(command, project, PYTHONPATH=places))["version"] == 1
