"""Register the App by GitHub's manifest flow: app.yml goes out, and its credentials come back.

GitHub gives the private key once, in exchange for a code that is good for one use and one hour.
"""

import ipaddress
import re
import secrets
from dataclasses import dataclass, field
from typing import Any
from urllib.parse import quote, urlsplit

import httpx

from lemmabot.errors import LemmabotError
from lemmabot.github.api.app import Urls, declared_manifest
from lemmabot.github.api.client import HEADERS

MAX_NAME_LENGTH = 34


@dataclass(frozen=True)
class Application:
    """What the operator asks GitHub to register."""

    urls: Urls
    webhook_url: str
    name: str | None = None
    organization: str | None = None

    def __post_init__(self) -> None:
        if self.name is not None and not 0 < len(self.name.strip()) <= MAX_NAME_LENGTH:
            raise LemmabotError(f"An App's name has 1 to {MAX_NAME_LENGTH} characters. Change it.")
        if self.organization is not None and not re.fullmatch(r"\w[\w-]*", self.organization):
            raise LemmabotError(
                f"{self.organization!r} is not an organization's login. Give the name as it "
                "appears in the address of the organization's page."
            )

    def form_url(self, state: str) -> str:
        owner = f"/organizations/{self.organization}" if self.organization else ""
        return f"{self.urls.web}{owner}/settings/apps/new?state={state}"

    def manifest(self, redirect_url: str) -> dict[str, Any]:
        declared: dict[str, Any] = declared_manifest()
        # Names are unique across a whole GitHub, so the bare one is likely to be taken.
        usual_name = "-".join(filter(None, [self.organization, declared["name"]]))
        hook = urlsplit(self.webhook_url)
        return declared | {
            "name": self.name or usual_name[-MAX_NAME_LENGTH:],
            "url": f"{hook.scheme}://{hook.netloc}",
            "hook_attributes": {"url": self.webhook_url},
            "redirect_url": redirect_url,
        }


@dataclass(frozen=True)
class Registration:
    app_id: int
    name: str
    page_url: str
    private_key: str = field(repr=False)
    webhook_secret: str = field(repr=False)
    secret_is_ours: bool
    """GitHub made no webhook secret, so the operator has to give it this one."""

    @property
    def install_url(self) -> str:
        return f"{self.page_url}/installations/new"

    def settings(self, urls: Urls) -> str:
        """One unquoted line a value: the form that Docker, Compose and `--env-file` all read."""
        values = {
            "LEMMABOT_APP_ID": self.app_id,
            "LEMMABOT_PRIVATE_KEY": "\\n".join(self.private_key.strip().splitlines()),
            "LEMMABOT_WEBHOOK_SECRET": self.webhook_secret,
            "LEMMABOT_GITHUB_URL": urls.web,
        }
        return "".join(f"{name}={value}\n" for name, value in values.items())


def webhook_url_of(address: str) -> str:
    """The service's public address, completed with its route."""
    advice = "Give the address at which GitHub can reach the service, like https://bot.example.com."
    try:
        parts = urlsplit(address)
        is_web_address = parts.scheme in ("http", "https") and parts.port != 0
    except ValueError:
        is_web_address = False
    if not is_web_address or not parts.hostname or parts.username or re.search(r"[\s?#]", address):
        raise LemmabotError(f"The service's address is not a plain http or https URL. {advice}")
    if _is_this_machine(parts.hostname):
        raise LemmabotError(f"GitHub cannot send webhooks to {parts.hostname}. {advice}")
    return address.rstrip("/").removesuffix("/webhook") + "/webhook"


def _is_this_machine(host: str) -> bool:
    try:
        address = ipaddress.ip_address(host)
    except ValueError:
        return host.rpartition(".")[2] == "localhost"
    return address.is_loopback or address.is_unspecified


def redeem(urls: Urls, code: str) -> Registration:
    url = f"{urls.api}/app-manifests/{quote(code, safe='')}/conversions"
    try:
        reply = httpx.post(url, headers=HEADERS, timeout=30, follow_redirects=True)
        app = reply.raise_for_status().json()
        secret = app.get("webhook_secret")
        return Registration(
            app["id"],
            app["name"],
            app["html_url"],
            app["pem"],
            secret or secrets.token_hex(32),
            secret_is_ours=not secret,
        )
    except httpx.HTTPStatusError as failure:
        problem = f"answered {failure.response.status_code}"
    except (httpx.HTTPError, httpx.InvalidURL):
        problem = "could not be reached"
    except (ValueError, KeyError, AttributeError):
        problem = "did not answer as GitHub does"
    raise LemmabotError(f"{urls.api} {problem} when it was asked for the App's credentials.")
