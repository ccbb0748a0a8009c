"""Install Dafny's official releases, each with its own Z3 and runtime, and list those installed."""

import hashlib
import platform
import re
import stat
import tempfile
import time
import zipfile
import zlib
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path, PurePosixPath

from lemmabot.dafny.version import NIGHTLY, PREFERRED_VERSION, parse_pin, parse_version
from lemmabot.errors import LemmabotError

DOWNLOADS = "https://github.com/dafny-lang/dafny/releases/download"
DESCRIPTIONS = "https://api.github.com/repos/dafny-lang/dafny/releases/tags"
MAX_BYTES = 2 * 2**30
"""Of an archive, packed or not. A release unpacks to about a tenth of it."""

KNOWN_DIGESTS = {
    "dafny-4.11.0-x64-ubuntu-22.04.zip": (
        "a46a9ff7cdd720f7955854c78e95df13f4cfe6b80691b05f8654fe19e8267179"
    ),
    "dafny-4.11.0-x64-macos-13.zip": (
        "5fc0de946c5b2fad33f16bd22a5b06f4fd0dfa7f6d770284237e3f1f3ca9f73d"
    ),
    "dafny-4.11.0-arm64-macos-13.zip": (
        "c90c75e7d5db9c6ccbb7127840dfe43f0ac938b039a7ebed146d8ead383a572f"
    ),
}
"""The SHA-256 of the default release's archives."""

_SECONDS_TO_CONNECT = 5
_RETRY_DELAYS = (1.0, 4.0)
_LAST_PATCHES = {(4, 8): 1, (4, 9): 1}
_PROCESSORS = {"x86_64": "x64", "amd64": "x64", "arm64": "arm64", "aarch64": "arm64"}
_PROGRAM = "dafny/dafny"


@dataclass(frozen=True)
class Source:
    downloads: str = DOWNLOADS
    descriptions: str = DESCRIPTIONS
    """GitHub's API, which gives the digest of each recent archive. A mirror has none."""
    token: str = field(default="", repr=False)
    """For that API, which gives an anonymous address only 60 answers an hour."""


def release_for(pin: str) -> str:
    """Return the newest supported release that meets a pin such as "4.8"."""
    if NIGHTLY.fullmatch(pin):
        return pin
    wanted, newest = parse_pin(pin), parse_version(PREFERRED_VERSION)
    if wanted[0] != 4:
        raise LemmabotError(
            f"Dafny {pin} cannot be installed. Name a 4.x, like {PREFERRED_VERSION}."
        )
    if len(wanted) == 2:
        wanted = (*wanted, _LAST_PATCHES.get((wanted[0], wanted[1]), 0))
    return ".".join(map(str, newest if len(wanted) == 1 else wanted))


def archive_name(version: str, system: str, machine: str) -> str:
    number = parse_version(version)
    if number < (4, 11):
        systems = {"Linux": "ubuntu-20.04", "Darwin": "macos-11"}
    else:
        macos = "macos-14" if number > (4, 11, 0) else "macos-13"
        systems = {"Linux": "ubuntu-22.04", "Darwin": macos}
    processor = _PROCESSORS.get(machine.lower())
    if system not in systems or processor is None or (system, processor) == ("Linux", "arm64"):
        raise LemmabotError(
            f"Dafny has no release for {system} on {machine}. Run `dotnet tool install --global "
            f"dafny --version {version}`, and put a z3 on PATH."
        )
    return f"dafny-{version}-{processor}-{systems[system]}.zip"


def installed(folder: Path) -> list[Path]:
    """Return each installed program: the releases, and then the nightly builds, newest first."""
    names = [program.parents[1].name for program in folder.glob(f"*/{_PROGRAM}")]
    numbered = (name for name in names if re.fullmatch(r"[\d.]+\d", name))
    oldest_first = (*sorted(filter(NIGHTLY.fullmatch, names)), *sorted(numbered, key=parse_version))
    return [program_of(folder, name) for name in reversed(oldest_first)]


def program_of(folder: Path, version: str) -> Path:
    return folder / version / _PROGRAM


def install(folder: Path, version: str, source: Source, digest: str = "") -> str:
    """Install a release whole, or leave nothing. Return the digest that it was checked against."""
    name = archive_name(version, platform.system(), platform.machine())
    tag = "nightly" if NIGHTLY.fullmatch(version) else f"v{version}"
    try:
        folder.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=folder, prefix=".installing-") as scratch:
            archive, unpacked = Path(scratch, name), Path(scratch, "unpacked")
            found = _download(f"{source.downloads}/{tag}/{name}", archive)
            digest = (
                digest.lower() or KNOWN_DIGESTS.get(name) or _published_digest(source, tag, name)
            )
            if digest and digest != found:
                raise LemmabotError(
                    f"{name} has the SHA-256 {found}, and should have {digest}. Nothing was "
                    "installed. Try again, and check any proxy or mirror on the way."
                )
            _unpack(archive, unpacked)
            if not program_of(folder, version).exists():  # another process may have been quicker
                unpacked.rename(folder / version)
    except OSError as error:
        raise LemmabotError(
            f"Dafny cannot be installed in {folder}: {error.strerror or error}. "
            "Free some disk space, or set LEMMABOT_DAFNY_DIR to a folder that can be written to."
        ) from None
    return digest


def _download(url: str, file: Path) -> str:
    """Return the SHA-256. A broken transfer is tried again, and a host out of reach is not."""
    import httpx  # only this command needs it, and it is slow to import

    delays = iter(_RETRY_DELAYS)
    while True:
        try:
            return _download_once(url, file)
        except (httpx.HTTPError, httpx.InvalidURL) as error:
            is_transient = isinstance(error, httpx.ReadError | httpx.RemoteProtocolError) or (
                isinstance(error, httpx.HTTPStatusError) and error.response.is_server_error
            )
            if not is_transient or (delay := next(delays, None)) is None:
                raise LemmabotError(
                    f"{url} could not be downloaded ({type(error).__name__}). Check the network, "
                    "or set LEMMABOT_DAFNY_RELEASES to a mirror."
                ) from None
        time.sleep(delay)


def _download_once(url: str, file: Path) -> str:
    import httpx

    digest, timeout = hashlib.sha256(), httpx.Timeout(15, connect=_SECONDS_TO_CONNECT)
    with (
        httpx.stream("GET", url, follow_redirects=True, timeout=timeout) as reply,
        file.open("wb") as out,
    ):
        if reply.status_code == 404:
            raise LemmabotError(f"There is no release at {url}. Check the version.")
        reply.raise_for_status()
        for chunk in reply.iter_bytes():
            if out.tell() > MAX_BYTES:
                raise _unsafe(file, "it is too large")
            out.write(chunk)
            digest.update(chunk)
    return digest.hexdigest()


def _published_digest(source: Source, tag: str, name: str) -> str:
    import httpx

    if source.descriptions:
        with suppress(httpx.HTTPError, ValueError, LookupError):
            headers = {"Authorization": f"Bearer {source.token}"} if source.token else {}
            reply = httpx.get(f"{source.descriptions}/{tag}", headers=headers, timeout=20)
            assets = reply.json()["assets"]
            digests = {asset["name"]: asset.get("digest") or "" for asset in assets}
            return str(digests[name]).removeprefix("sha256:")
    return ""


def _unpack(archive: Path, folder: Path) -> None:
    try:
        with zipfile.ZipFile(archive) as packed:
            entries = packed.infolist()
            for entry in entries:
                path = PurePosixPath(entry.filename)
                if (
                    path.is_absolute()
                    or ".." in path.parts
                    or stat.S_ISLNK(entry.external_attr >> 16)
                ):
                    raise _unsafe(archive, f"{entry.filename!r} could lead outside its folder")
            if sum(entry.file_size for entry in entries) > MAX_BYTES:
                raise _unsafe(archive, "it unpacks to too much")
            packed.extractall(folder)
    except (zipfile.BadZipFile, zlib.error, EOFError) as error:
        raise _unsafe(archive, f"it is damaged ({error})") from None
    programs = [folder / _PROGRAM, *folder.glob("dafny/z3/bin/z3*")]
    if not programs[0].is_file() or not programs[1:]:
        raise _unsafe(archive, "it lacks Dafny or Z3")
    for program in programs:  # zipfile drops the modes
        program.chmod(0o755)


def _unsafe(archive: Path, why: str) -> LemmabotError:
    return LemmabotError(f"{archive.name} was refused: {why}. Nothing was installed. Try again.")
