"""Full disks, damaged caches, editors' litter and signals."""

import json
import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

from tests.support.dafny import write_tree
from tests.support.processes import eventually

pytestmark = pytest.mark.slow
PROVED = {"a.dfy": "lemma A(n: nat) ensures n + n >= n { }\n"}
CHECK = [sys.executable, "-m", "lemmabot", "check"]


@pytest.mark.parametrize("is_first_run", [True, False])
def test_a_full_disk_is_said_plainly(run, tmp_path, monkeypatch, is_first_run):
    if is_first_run:
        monkeypatch.setenv("LEMMABOT_CACHE_DIR", str(tmp_path / "empty"))
    else:
        run("check", files={"a.dfy": "lemma B() { }"})
    write_tree(Path.cwd(), PROVED)

    done = subprocess.run(
        ["sh", "-c", 'ulimit -f 0; exec "$@"', "sh", *CHECK], capture_output=True, text=True
    )

    assert done.returncode == 2
    assert re.search("disk.*TMPDIR", done.stdout + done.stderr)
    assert "Traceback" not in done.stderr


def test_a_cached_run_of_another_shape_is_a_miss(run, tmp_path, monkeypatch):
    monkeypatch.setenv("LEMMABOT_CACHE_DIR", str(tmp_path / "own"))
    run("check", files=PROVED)
    entries = list((tmp_path / "own").rglob("dafny-run/*.json"))
    for entry in entries:
        entry.write_text(json.dumps(json.loads(entry.read_text()) | {"value": {"damaged": 1}}))

    assert entries
    assert run("check")[0] == 0


@pytest.mark.parametrize("number", ["9" * 5000, str(2**1024)], ids=["5000 digits", "2^1024"])
def test_a_huge_number_in_a_contract_gets_a_body(run, number):
    files = {"b.dfy": f"method B(n: int) returns (r: int) ensures r > n + {number}\n"}

    _, report = run("synthesize", "b.dfy", "--no-model", "--json", files=files)

    assert [target["status"] for target in report["targets"]] == ["verified"]


def test_files_outside_a_sparse_checkout_are_not_removed(run):
    write_tree(Path.cwd(), {f"{folder}/a.dfy": PROVED["a.dfy"] for folder in ("one", "two")})
    git = ["git", "-c", "user.name=author", "-c", "user.email=author@example.com"]
    for step in ("init", "add .", "commit --no-gpg-sign -m Start", "sparse-checkout set one"):
        subprocess.run([*git, *step.split()], check=True, capture_output=True)

    status, report = run("check", "--base", "HEAD", "--json")

    assert (status, report["findings"]) == (0, [])


def test_an_editors_lock_file_is_ignored(run):
    os.symlink("me@host.1234:1700000000", ".#a.dfy")

    assert run("check", files=PROVED)[0] == 0


@pytest.mark.usefixtures("run")
def test_sigterm_leaves_no_copy_of_the_source(tmp_path):
    write_tree(Path.cwd(), PROVED)
    (scratch := tmp_path / "scratch").mkdir()
    settings = {"TMPDIR": str(scratch), "LEMMABOT_CACHE_DIR": str(tmp_path / "own")}

    with subprocess.Popen(CHECK, env=os.environ | settings, stdout=subprocess.DEVNULL) as child:
        eventually(lambda: list(scratch.glob("*/a.dfy")))
        child.terminate()

    assert child.returncode == 143
    assert list(scratch.glob("lemmabot-*")) == []
