"""`install-dafny` against a server on loopback, with a small stand-in for the archive."""

import asyncio
import hashlib
import io
import json
import os
import platform
import shutil
import subprocess
import sys
import threading
import zipfile
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

import pytest

from lemmabot.cache import MemoryCache
from lemmabot.cli import main
from lemmabot.cli.settings import read_installations
from lemmabot.dafny.run import releases
from lemmabot.dafny.run.toolchain import choose, discover
from lemmabot.errors import LemmabotError
from tests.support.dafny import write_tree
from tests.support.wheel import CHECKOUT

RELEASE = {
    "dafny/dafny": "#!/bin/sh\necho 4.8.1\n",
    "dafny/z3/bin/z3-4.12.1": "#!/bin/sh\necho Z3 version 4.12.1\n",
}
ARCHIVE = "dafny-4.8.1-x64-ubuntu-20.04.zip"


class Quiet(SimpleHTTPRequestHandler):
    def log_message(self, *_):
        pass

    def do_GET(self):
        self.server.tokens.append(self.headers["Authorization"])
        if self.server.troubles:
            self.send_error(self.server.troubles.pop())
        else:
            super().do_GET()


@pytest.fixture
def site(tmp_path, monkeypatch):
    (tmp_path / "site/v4.8.1").mkdir(parents=True)
    server = ThreadingHTTPServer(("127.0.0.1", 0), partial(Quiet, directory=tmp_path / "site"))
    server.tokens, server.troubles = [], []
    threading.Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
    server.url, server.folder = f"http://127.0.0.1:{server.server_port}", tmp_path / "installed"
    monkeypatch.setenv("LEMMABOT_DAFNY_RELEASES", server.url)
    monkeypatch.setenv("LEMMABOT_DAFNY_DIR", str(server.folder))
    monkeypatch.setenv("LEMMABOT_SANDBOX", "off")
    monkeypatch.delenv("LEMMABOT_DAFNY", raising=False)
    monkeypatch.setattr(platform, "system", lambda: "Linux")
    monkeypatch.setattr(platform, "machine", lambda: "x86_64")
    monkeypatch.chdir(tmp_path)

    def publish(files, cut=None):
        with zipfile.ZipFile(packed := io.BytesIO(), "w") as archive:
            for name, text in files.items():
                archive.writestr(name, text)
        (tmp_path / "site/v4.8.1" / ARCHIVE).write_bytes(packed.getvalue()[:cut])
        return hashlib.sha256(packed.getvalue()).hexdigest()

    server.publish = publish
    yield server
    server.shutdown()
    server.server_close()


def run(*arguments):
    with pytest.raises(SystemExit) as ending:
        main(["install-dafny", *arguments])
    return ending.value.code


def test_the_pinned_release_is_installed_and_then_found_unaided(site, tmp_path, capsys):
    digest = site.publish(RELEASE)
    (tmp_path / "project.properties").write_text("dafnyVersion=4.8.1\n")

    assert (run("--sha256", digest), run("4.8")) == (0, 0)

    said = capsys.readouterr().out
    assert "Installed Dafny 4.8.1, Z3 4.12.1" in said
    assert "installed already" in said
    assert read_installations().executables == (str(site.folder / "4.8.1/dafny/dafny"),)


@pytest.mark.parametrize(
    ("files", "cut", "arguments", "cause"),
    [
        (RELEASE | {"../escape": ""}, None, [], "outside its folder"),
        (RELEASE, 100, [], "damaged"),
        ({"dafny/dafny": ""}, None, [], "lacks Dafny or Z3"),
        (RELEASE | {"dafny/dafny": "#!/bin/sh\nexit 1\n"}, None, [], "does not start"),
        (RELEASE | {"dafny/z3/bin/z3-4.12.1": "#!/bin/sh\nexit 1\n"}, None, [], "install-rosetta"),
        (RELEASE, None, ["--sha256", "0" * 64], "should have"),
    ],
)
def test_a_bad_archive_leaves_nothing(site, capsys, files, cut, arguments, cause):
    site.publish(files, cut)

    assert run("4.8.1", *arguments) == 2

    assert cause in capsys.readouterr().err
    assert list(site.folder.iterdir()) == []


def test_a_nightly_build_is_installed_beside_a_release_and_serves_only_its_own_pin(site, tmp_path):
    nightly = "nightly-2026-05-22-b1f59b5"
    site.publish(RELEASE | {"dafny/dafny": "#!/bin/sh\necho 4.8.2\n"})
    (tmp_path / "site/nightly").mkdir()
    archive = tmp_path / f"site/nightly/dafny-{nightly}-x64-ubuntu-22.04.zip"
    (tmp_path / "site/v4.8.1" / ARCHIVE).rename(archive)
    site.publish(RELEASE)

    assert (run(nightly), run("4.8.1")) == (0, 0)

    found = asyncio.run(discover(read_installations(), MemoryCache()))
    chosen = [choose(found, pin).version for pin in (None, "4.8", nightly)]
    assert chosen == [(4, 8, 1), (4, 8, 1), (4, 8, 2)]


def test_the_digest_that_github_publishes_is_checked(site, tmp_path):
    site.publish(RELEASE)
    (tmp_path / "site/tags").mkdir()
    assets = {"assets": [{"name": ARCHIVE, "digest": f"sha256:{'1' * 64}"}]}
    (tmp_path / "site/tags/v4.8.1").write_text(json.dumps(assets))

    with pytest.raises(LemmabotError, match=f"should have {'1' * 64}"):
        releases.install(
            site.folder, "4.8.1", releases.Source(site.url, f"{site.url}/tags", "dummy")
        )
    assert site.tokens == [None, "Bearer dummy"]


def test_the_default_release_is_checked_against_the_digest_that_ships(site, tmp_path, capsys):
    site.publish(RELEASE)
    name = "dafny-4.11.0-x64-ubuntu-22.04.zip"
    (tmp_path / "site/v4.8.1").rename(tmp_path / "site/v4.11.0")
    (tmp_path / "site/v4.11.0" / ARCHIVE).rename(tmp_path / "site/v4.11.0" / name)

    assert run() == 2

    assert f"should have {releases.KNOWN_DIGESTS[name]}" in capsys.readouterr().err


@pytest.mark.parametrize(("troubles", "status", "requests"), [([503, 502], 0, 3), ([403], 2, 1)])
def test_only_a_passing_failure_is_tried_again(site, monkeypatch, troubles, status, requests):
    monkeypatch.setattr(releases, "_RETRY_DELAYS", (0, 0))
    site.publish(RELEASE)
    site.troubles += troubles

    assert (run("4.8.1"), len(site.tokens)) == (status, requests)


@pytest.mark.parametrize(
    ("version", "cause"),
    [("4.7.0", "There is no release"), ("3.9", "Name a 4.x"), ("new", "not a Dafny version")],
)
def test_a_version_that_cannot_be_had_is_explained(site, capsys, version, cause):
    assert run(version) == 2
    assert cause in capsys.readouterr().err


def test_each_platform_gets_its_archive():
    assert releases.archive_name("4.11.0", "Linux", "x86_64") == "dafny-4.11.0-x64-ubuntu-22.04.zip"
    assert releases.archive_name("4.9.1", "Darwin", "arm64") == "dafny-4.9.1-arm64-macos-11.zip"
    assert releases.archive_name("4.11.0", "Darwin", "arm64") in releases.KNOWN_DIGESTS
    assert releases.archive_name("4.11.1", "Darwin", "x86_64") == "dafny-4.11.1-x64-macos-14.zip"
    with pytest.raises(LemmabotError, match="dotnet tool install"):
        releases.archive_name("4.11.0", "Linux", "aarch64")


@pytest.mark.parametrize(
    ("version", "arguments", "requests"),
    [("2.3.0", ["--official"], 1), ("4.9.1", ["--official"], 0), ("2.3.0", [], 0)],
)
def test_make_tries_the_official_release_and_goes_on_without_it(
    site, tmp_path, version, arguments, requests
):
    shutil.copytree(CHECKOUT / "scripts", tmp_path / "scripts")
    programs = {
        "bin/dafny": f"echo {version}",
        ".venv/bin/lemmabot": f'exec {sys.executable} -m lemmabot "$@"',
    }
    write_tree(tmp_path, {path: f"#!/bin/sh\n{line}\n" for path, line in programs.items()})
    for path in programs:
        (tmp_path / path).chmod(0o755)
    settings = os.environ | {"PATH": f"{tmp_path}/bin:{os.defpath}"}

    done = subprocess.run(["sh", "scripts/install-dafny.sh", *arguments], env=settings)

    assert (done.returncode, len(site.tokens)) == (0, requests)
