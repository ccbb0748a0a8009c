import os
import subprocess
import sys

import pytest

from lemmabot.cli.env_file import load_env_file
from lemmabot.cli.operator import read_operator_settings
from lemmabot.config import Config
from lemmabot.errors import LemmabotError

AS_PEOPLE_SAVE = {
    "plain": str.encode,
    "bom-crlf": lambda text: text.replace("\n", "\r\n").encode("utf-8-sig"),
    "utf-16": lambda text: text.encode("utf-16"),
    "no-final-newline": lambda text: text.rstrip().encode(),
}


def test_every_bad_setting_is_named_at_once_and_no_value_is_repeated():
    bad = {
        "LEMMABOT_APP_ID": "my-secret-app",
        "LEMMABOT_PRIVATE_KEY": "my-secret-key",
        "LEMMABOT_DATABASE_URL": "mysql://bot:my-secret-password@db/x",
        "LEMMABOT_GITHUB_URL": "github.com",
        "LEMMABOT_MAX_USD_PER_DAY": "nan",
        "LEMMABOT_JOBS": "0",
        "LEMMABOT_RETENTION_DAYS": "1",
        "LEMMABOT_ACCOUNTS": "acme/proofs",
    }
    with pytest.raises(LemmabotError) as refusal:
        read_operator_settings(bad)
    named = {line.split()[0] for line in str(refusal.value).splitlines()[1:]}
    assert named == {*bad, "LEMMABOT_WEBHOOK_SECRET"}
    assert "my-secret" not in str(refusal.value)


def test_a_mistyped_cap_is_refused_but_what_kubernetes_adds_is_not(settings_with):
    with pytest.raises(LemmabotError, match=r"Did you mean LEMMABOT_MAX_USD_PER_DAY\?"):
        settings_with(LEMMABOT_MAX_USD_A_DAY="5")
    added = {"LEMMABOT_PORT": "tcp://10.0.0.1:80", "LEMMABOT_SERVICE_HOST": "10.0.0.1"}
    assert settings_with(**added) == settings_with()


def test_an_empty_variable_counts_as_unset(settings_with):
    assert settings_with(LEMMABOT_DATABASE_URL="", LEMMABOT_ACCOUNTS=" ") == settings_with()
    with pytest.raises(LemmabotError, match="LEMMABOT_WEBHOOK_SECRET is not set"):
        settings_with(LEMMABOT_WEBHOOK_SECRET="")


@pytest.mark.parametrize("save", AS_PEOPLE_SAVE.values(), ids=AS_PEOPLE_SAVE)
def test_the_key_file_is_read_however_it_was_saved(save, settings_with, credentials, tmp_path):
    (tmp_path / "app.pem").write_bytes(save(credentials["LEMMABOT_PRIVATE_KEY"]))
    from_file = {"LEMMABOT_PRIVATE_KEY": "", "LEMMABOT_PRIVATE_KEY_FILE": str(tmp_path / "app.pem")}
    assert settings_with(**from_file) == settings_with()


def test_the_key_may_be_pasted_on_one_line(settings_with, credentials):
    pasted = credentials["LEMMABOT_PRIVATE_KEY"].replace("\n", "\\n")
    assert settings_with(LEMMABOT_PRIVATE_KEY=pasted) == settings_with()


@pytest.mark.parametrize("save", AS_PEOPLE_SAVE.values(), ids=AS_PEOPLE_SAVE)
def test_an_env_file_fills_in_what_the_environment_leaves_out(save, tmp_path, monkeypatch):
    monkeypatch.setattr(os, "environ", {"SET": "outside"})
    (tmp_path / ".env").write_bytes(save('A=${not}é\nSET=inside\nexport B="one\ntwo" # note\n'))
    load_env_file(tmp_path / ".env")
    assert os.environ == {"SET": "outside", "A": "${not}é", "B": "one\ntwo"}


def test_a_line_of_an_env_file_that_sets_nothing_is_refused_by_number(tmp_path, monkeypatch):
    monkeypatch.setattr(os, "environ", {})
    (tmp_path / ".env").write_text("A=1\n\nLEMMABOT_MAX_USD_PER_DAY: 5\n")
    with pytest.raises(LemmabotError, match=r"\.env:3 is not NAME=value"):
        load_env_file(tmp_path / ".env")


def test_only_listed_accounts_are_served_whatever_their_case(settings_with):
    settings = settings_with(LEMMABOT_ACCOUNTS="Acme, @other-org")
    assert [settings.serves(a) for a in ("ACME", "other-org", "acme2")] == [True, True, False]
    assert settings_with().serves("anybody")


def test_a_repository_cannot_give_itself_more_time_than_a_job_has(settings_with):
    greedy = Config.model_validate({"budget": {"pull_request": {"seconds": 9e9, "usd": 2}}})
    budget = settings_with(LEMMABOT_JOB_SECONDS="600").capped(greedy).budget.pull_request
    assert (budget.seconds, budget.usd) == (300, 2)


def test_bad_settings_stop_the_service_with_status_2():
    done = subprocess.run(
        [sys.executable, "-m", "lemmabot", "serve"], capture_output=True, text=True
    )
    assert done.returncode == 2
    assert "LEMMABOT_APP_ID is not set" in done.stderr
