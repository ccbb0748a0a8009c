"""`lemmabot setup`, as a person goes through it: the real command, Chromium and the stand-in."""

import os
import re
import shutil
import stat
import subprocess
import sys
from contextlib import ExitStack

import pytest
from dotenv import dotenv_values
from playwright.sync_api import sync_playwright

from lemmabot.cli import main
from lemmabot.cli.operator import read_operator_settings
from lemmabot.github.api.app import Urls
from lemmabot.github.setup.manifest import Application, webhook_url_of
from tests.support.github.site import GitHub
from tests.support.service import THIS_CODE

SERVICE = "https://bot.example.com"
BROWSERS = ("chromium", "chromium-browser", "google-chrome", "google-chrome-stable")


@pytest.fixture(scope="module")
def browser():
    executable = next(filter(None, map(shutil.which, BROWSERS)), None)
    if executable is None:
        pytest.skip("Chromium is not on PATH")
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=executable, args=["--no-proxy-server"])
        yield browser
        browser.close()


@pytest.fixture
def page(browser):
    page = browser.new_page()
    page.set_default_timeout(120_000)
    yield page
    page.close()


@pytest.fixture
def github(tmp_path):
    with GitHub(tmp_path / "github") as github:
        yield github
    assert not github.crashes


@pytest.fixture
def start_setup(github, page, tmp_path):
    """Run the command, and open the link that it prints."""
    with ExitStack() as processes:

        def start(*options):
            command = ["setup", SERVICE, "--github-url", github.url, "--no-browser", *options]
            process = subprocess.Popen(
                [sys.executable, "-m", "lemmabot", *command],
                cwd=tmp_path,
                env={"PATH": os.environ["PATH"], **THIS_CODE},
                stdout=subprocess.PIPE,
                encoding="utf-8",
            )
            processes.enter_context(process)
            processes.callback(process.kill)
            page.goto(next(line.strip() for line in process.stdout if "http://" in line))
            return process

        yield start


def press(page, label):
    with page.expect_navigation():
        page.get_by_role("button", name=label).click()


def heading(page):
    return page.get_by_role("heading").inner_text()


def test_it_registers_an_app_whose_settings_the_service_accepts(
    start_setup, page, github, tmp_path
):
    process = start_setup()
    assert f"{SERVICE}/webhook" in page.inner_text("main")
    press(page, "Continue to GitHub")
    press(page, "Create GitHub App for maintainer")

    (app,) = github.apps
    assert (app.webhook_url, app.permissions["checks"]) == (f"{SERVICE}/webhook", "write")
    assert stat.S_IMODE((tmp_path / ".env").stat().st_mode) == 0o600
    settings = read_operator_settings(dotenv_values(tmp_path / ".env"))
    assert (settings.app_id, settings.github_url) == (str(app.id), github.url)
    assert settings.private_key.get_secret_value() == app.private_key
    assert settings.webhook_secret.get_secret_value() == app.webhook_secret

    printed = process.stdout.read()
    assert process.wait() == 0
    for ending in (printed, page.content()):
        assert f"{app.slug}/installations/new" in ending
        assert "lemmabot / proofs" in ending
        assert app.webhook_secret not in ending
        assert "PRIVATE KEY" not in ending
    with page.expect_navigation():
        page.get_by_role("link").click()
    assert heading(page) == "Install lemmabot"


def test_an_organization_can_own_the_app_under_a_name_that_stays_text(start_setup, page, github):
    name = """<b>"Proofs" & 'more'"""
    start_setup("--org", "acme", "--name", name, "--output", "my app.env")
    assert name in page.inner_text("main")
    press(page, "Continue to GitHub")
    press(page, "Create GitHub App for acme")

    assert [(app.owner, app.name) for app in github.apps] == [("acme", name)]
    assert heading(page) == f"{name} is registered"
    assert "--env-file 'my app.env'" in page.inner_text("main")


def test_a_wrong_state_an_outage_and_a_file_in_the_way_each_lose_nothing(
    start_setup, page, github, tmp_path
):
    process = start_setup()
    press(page, "Continue to GitHub")
    github.faults.refuse("POST", "/conversions", 503)
    press(page, "Create GitHub App")
    assert "answered 503" in page.inner_text("main")
    way_back = page.url

    for state in ("state=another", "state=%C3%A9", ""):
        assert page.goto(re.sub("state=[^&]*", state, way_back)).status == 403
    assert len(github.requests) == 1
    assert not (tmp_path / ".env").exists()

    (tmp_path / ".env").write_text("written meanwhile")
    page.goto(way_back)
    assert "File exists" in page.inner_text("main")
    (tmp_path / ".env").rename(tmp_path / "kept")
    page.reload()

    assert process.wait() == 0
    assert (tmp_path / "kept").read_text() == "written meanwhile"
    assert github.apps[0].webhook_secret in (tmp_path / ".env").read_text()


@pytest.mark.parametrize(
    ("arguments", "complaint"),
    [
        (["bot.example.com"], "not a plain http or https URL"),
        (["https://bot.example.com:port"], "not a plain http or https URL"),
        (["http://localhost:8000"], "cannot send webhooks to localhost"),
        (["http://[::1]"], "cannot send webhooks to ::1"),
        ([SERVICE, "--org", "acme/proofs"], "not an organization's login"),
        ([SERVICE, "--name", "n" * 35], "1 to 34 characters"),
        ([SERVICE, "--github-url", "github.example.com"], "not the address of a GitHub"),
        ([SERVICE, "--output", "taken.env"], "may hold another App's key"),
        ([SERVICE, "--output", "missing/.env"], "cannot be created"),
    ],
)
def test_bad_input_is_refused_before_anything_is_registered(
    arguments, complaint, tmp_path, monkeypatch, capsys
):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "taken.env").write_text("LEMMABOT_APP_ID=1\n")
    with pytest.raises(SystemExit, match="2"):
        main(["setup", "--no-browser", *arguments])
    assert complaint in capsys.readouterr().err
    assert os.listdir(tmp_path) == ["taken.env"]


@pytest.mark.parametrize("ending", ["", "/", "/webhook", "/webhook/"])
def test_the_address_may_be_given_with_or_without_the_route(ending):
    assert webhook_url_of(f"{SERVICE}/lemmabot{ending}") == f"{SERVICE}/lemmabot/webhook"


def test_on_github_itself_the_form_goes_to_the_organizations_settings():
    application = Application(Urls.of(), f"{SERVICE}/webhook", organization="acme")
    assert application.form_url("s") == (
        "https://github.com/organizations/acme/settings/apps/new?state=s"
    )
    assert application.manifest("http://127.0.0.1:1")["name"] == "acme-lemmabot"
