"""Run one git command."""

import asyncio
import base64
import os
import signal
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from urllib.parse import urlsplit

from lemmabot.cancellation import end_process_group
from lemmabot.errors import LemmabotError

_SECONDS = 600
_NETWORK_VARIABLES = (
    *("PATH", "HTTPS_PROXY", "https_proxy", "http_proxy", "NO_PROXY", "no_proxy"),
    *("GIT_SSL_CAINFO", "SSL_CERT_FILE", "SSL_CERT_DIR"),
)


class GitFailed(LemmabotError):
    pass


@dataclass(frozen=True)
class Remote:
    url: str
    token: str = field(default="", repr=False)

    def environment(self) -> dict[str, str]:
        """Give git the token in variables, which keeps it off the disk and the command line."""
        parts = urlsplit(self.url)
        login = base64.b64encode(f"x-access-token:{self.token}".encode()).decode()
        return {
            "GIT_ALLOW_PROTOCOL": parts.scheme,
            "GIT_CONFIG_COUNT": "1" if self.token else "0",
            "GIT_CONFIG_KEY_0": f"http.{parts.scheme}://{parts.netloc}/.extraheader",
            "GIT_CONFIG_VALUE_0": f"Authorization: Basic {login}",
        }


@dataclass(frozen=True)
class Git:
    folder: Path
    personal: bool = False
    """A person's own checkout, where their settings (safe.directory, ignores) must apply."""

    async def __call__(
        self, *arguments: str, stdin: bytes = b"", environment: Mapping[str, str] | None = None
    ) -> bytes:
        try:
            process = await asyncio.create_subprocess_exec(
                *("git", "--literal-pathspecs", "--no-replace-objects"),
                *("-c", "core.fsmonitor=false", "-c", "gc.autoDetach=false", *arguments),
                cwd=self.folder,
                env=self._environment() | dict(environment or {}),
                stdin=asyncio.subprocess.PIPE,
                stdout=asyncio.subprocess.PIPE,
                stderr=asyncio.subprocess.PIPE,
                start_new_session=True,
            )
        except OSError as error:
            raise GitFailed(f"git did not start: {error.strerror}. Install git.") from None
        try:
            output, complaint = await asyncio.wait_for(process.communicate(stdin), _SECONDS)
        except TimeoutError:
            raise GitFailed(f"git {arguments[0]} took over {_SECONDS} s. Try again.") from None
        finally:
            if process.returncode is None:
                await end_process_group(process, signal.SIGTERM)  # git then removes its lock files
        if process.returncode != 0:
            lines = complaint.decode(errors="replace").strip().splitlines()
            raise GitFailed(f"git {arguments[0]} failed: {' '.join(lines[-2:]) or 'no reason'}")
        return output

    async def line(self, *arguments: str, stdin: bytes = b"") -> str:
        return os.fsdecode(await self(*arguments, stdin=stdin)).strip()

    def _environment(self) -> dict[str, str]:
        if self.personal:
            # Inside a hook these name the outer repository, also for a submodule.
            located = ("GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE")
            return {name: value for name, value in os.environ.items() if name not in located}
        network = {name: os.environ[name] for name in _NETWORK_VARIABLES if name in os.environ}
        # Python's clients read this variable for a private CA, and git may not.
        if authorities := network.get("SSL_CERT_FILE"):
            network.setdefault("GIT_SSL_CAINFO", authorities)
        return network | {
            "GIT_DIR": ".",
            "GIT_CONFIG_GLOBAL": os.devnull,
            "GIT_CONFIG_NOSYSTEM": "1",
            "GIT_TERMINAL_PROMPT": "0",
            "LC_ALL": "C",
        }


def split_names(output: bytes) -> list[str]:
    return [name.decode("utf-8", "surrogateescape") for name in output.split(b"\0") if name]
