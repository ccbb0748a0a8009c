import os
import subprocess
import sys

from tests.support.dafny import INSTALLATIONS, write_tree


def doctor(folder, **settings):
    environment = os.environ | {"PATH": INSTALLATIONS.search_path} | settings
    command = [sys.executable, "-m", "lemmabot", "doctor"]
    done = subprocess.run(command, cwd=folder, env=environment, capture_output=True, text=True)
    assert done.stderr == ""
    return done.returncode, done.stdout


def test_a_sound_installation_passes_and_is_described(rig, api, tmp_path):
    settings = {**rig.environment, **api.environment, "LEMMABOT_DATA_DIR": str(tmp_path / "data")}
    status, said = doctor(tmp_path, **settings, LEMMABOT_ACCOUNTS="acme", LEMMABOT_SANDBOX="off")
    assert status == 0, said
    for fact in (
        ", Z3 4.",
        "No sandbox: LEMMABOT_SANDBOX is off",
        "proved a true lemma and refuted a false one",
        "Anthropic gives access to claude-",
        "It serves acme,",
        "the SQLite database is new",
        f"knows it as {rig.app.slug}, with all the access",
    ):
        assert fact in said


def test_each_fault_is_named_with_its_remedy_in_one_run(rig, tmp_path):
    write_tree(tmp_path, {".github/lemmabot.toml": "exclud = []"})
    rig.app.permissions["contents"] = "read"
    rig.app.events.remove("merge_group")
    faults = {
        "LEMMABOT_DAFNY": "no-such-dafny",
        "ANTHROPIC_API_KEY": "dummy",
        "ANTHROPIC_BASE_URL": "127.0.0.1",
        "LEMMABOT_DATA_DIR": str(tmp_path / ".github/lemmabot.toml/data"),
    }
    status, said = doctor(tmp_path, **{**rig.environment, **faults})
    assert status == 2
    for remedy in (
        "lemmabot install-dafny",
        "Did you mean exclude?",
        "ANTHROPIC_BASE_URL should start with",
        "Check LEMMABOT_DATA_DIR",
        "lacks the permission contents: write, the event merge_group",
    ):
        assert remedy in said


def test_a_key_that_github_refuses_is_caught(rig, tmp_path):
    wrong = {"LEMMABOT_APP_ID": "1", "LEMMABOT_DAFNY": "absent", "LEMMABOT_DATA_DIR": str(tmp_path)}
    assert "Check LEMMABOT_APP_ID" in doctor(tmp_path, **{**rig.environment, **wrong})[1]
