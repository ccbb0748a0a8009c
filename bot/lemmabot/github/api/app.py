"""The GitHub App that lemmabot acts as: GitHub's addresses, and the App's key and tokens."""

import hashlib
import time
from dataclasses import dataclass, field
from typing import Any
from urllib.parse import urlsplit

import jwt
import yaml
from cryptography.exceptions import UnsupportedAlgorithm
from cryptography.hazmat.primitives.asymmetric.rsa import RSAPrivateKey
from cryptography.hazmat.primitives.serialization import load_pem_private_key

from lemmabot.errors import LemmabotError
from lemmabot.resources import resource_path


@dataclass(frozen=True)
class Urls:
    web: str
    api: str
    graphql: str

    @staticmethod
    def of(web_url: str = "https://github.com") -> "Urls":
        """Work out the API's addresses from the site's, on all three kinds of GitHub."""
        web = web_url.rstrip("/")
        parts = urlsplit(web)
        if parts.scheme not in ("http", "https") or not parts.hostname:
            raise LemmabotError(
                f"{web_url} is not the address of a GitHub. Give one like https://github.com."
            )
        if parts.hostname == "github.com" or parts.hostname.endswith(".ghe.com"):
            api = f"{parts.scheme}://api.{parts.netloc}"
        else:
            api = f"{web}/api/v3"
        return Urls(web, api, api.removesuffix("/v3") + "/graphql")


@dataclass(frozen=True)
class Identity:
    id: int
    slug: str

    @property
    def login(self) -> str:
        return f"{self.slug}[bot]"


@dataclass(frozen=True)
class InstallationToken:
    value: str = field(repr=False)
    minted_at: float
    """By the monotonic clock: GitHub's own clock may differ from ours."""

    @property
    def age(self) -> float:
        return time.monotonic() - self.minted_at


class App:
    """One for the whole process. Tokens live here, in memory, and nowhere else."""

    def __init__(self, app_id: str, private_key: str, urls: Urls) -> None:
        self.id = app_id
        self.urls = urls
        self.identity: Identity | None = None
        self.tokens: dict[tuple[int, int, bool], InstallationToken] = {}
        self._key = _load_key(private_key)

    def jwt(self) -> str:
        now = int(time.time())
        # GitHub refuses more than ten minutes, and its clock may differ from ours.
        claims = {"iss": str(self.id), "iat": now - 60, "exp": now + 480}
        return jwt.encode(claims, self._key, algorithm="RS256")

    def forget_installation(self, installation: int) -> None:
        self.tokens = {key: token for key, token in self.tokens.items() if key[0] != installation}

    @property
    def signing_key(self) -> bytes:
        """Signs acceptances. Made from the key's numbers, so the PEM's layout does not matter."""
        numbers = self._key.private_numbers()
        primes = sorted((numbers.p, numbers.q))
        return hashlib.sha256(f"lemmabot acceptances {primes}".encode()).digest()


def declared_manifest() -> Any:
    """Return app.yml: the App's name, and the permissions and events that it needs."""
    return yaml.safe_load(resource_path("app.yml").read_bytes())


def _load_key(pem: str) -> RSAPrivateKey:
    try:
        key = load_pem_private_key(pem.encode(), password=None)
    except (ValueError, TypeError, UnsupportedAlgorithm):
        key = None
    if not isinstance(key, RSAPrivateKey):
        raise LemmabotError(
            "The App's private key is not an RSA key in PEM form without a password. "
            "Generate one on the App's settings page, and give the whole file."
        )
    return key
