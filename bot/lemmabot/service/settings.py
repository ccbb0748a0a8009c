"""What the operator decides. Each field is the variable LEMMABOT_<FIELD>; only cli/ reads them."""

import re
from pathlib import Path
from typing import Annotated, Literal
from urllib.parse import unquote, urlsplit

from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    SecretStr,
    field_validator,
)

from lemmabot.config import Config
from lemmabot.errors import LemmabotError
from lemmabot.github.api.app import App, Urls

Dollars = Annotated[float, Field(ge=0)]
Seconds = Annotated[float, Field(gt=0)]
Folder = Annotated[Path, AfterValidator(lambda path: path.expanduser().absolute())]
LogLevel = Annotated[Literal["debug", "info", "warning", "error"], BeforeValidator(str.lower)]


class OperatorSettings(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)

    app_id: str
    private_key: SecretStr
    webhook_secret: SecretStr
    github_url: str = "https://github.com"
    accounts: frozenset[str] = frozenset()
    """Lower-case logins of the users and organizations that are served. Empty serves all."""

    database_url: SecretStr | None = None
    """PostgreSQL. Without it, a SQLite file in `data_dir`."""
    data_dir: Folder
    cache_dir: Folder | None = None
    retention_days: float = Field(default=30, ge=7)
    """At least GitHub's week of redelivery: deleting a job forgets that its delivery was seen."""

    max_usd_per_day: Dollars | None = None
    max_usd_per_pull_request: Dollars = 25
    jobs: int = Field(default=4, ge=1, le=256)
    job_seconds: Seconds = 3600
    drain_seconds: float = Field(default=20, ge=0)
    worker_timeout_seconds: Seconds = 60
    log_level: LogLevel = "info"

    @field_validator("app_id")
    @classmethod
    def _check_app_id(cls, value: str) -> str:
        if not re.fullmatch(r"[0-9]+|Iv[0-9A-Za-z.]+", value):
            raise ValueError("should be the App ID or client ID from the App's settings page")
        return value

    @field_validator("private_key")
    @classmethod
    def _check_private_key(cls, value: SecretStr) -> SecretStr:
        # Many hosts take only one line a variable, so people paste the key with \n in it.
        pem = value.get_secret_value().replace("\\n", "\n").strip() + "\n"
        try:
            App("0", pem, Urls.of())
        except LemmabotError:
            raise ValueError("should be the whole .pem file that GitHub made for the App") from None
        return SecretStr(pem)

    @field_validator("github_url")
    @classmethod
    def _check_github_url(cls, value: str) -> str:
        parts = urlsplit(value)
        if parts.scheme not in ("http", "https") or not parts.hostname or parts.username:
            raise ValueError("should be the address of GitHub's pages, such as https://github.com")
        return value.rstrip("/")

    @field_validator("accounts", mode="before")
    @classmethod
    def _split_accounts(cls, value: str) -> list[str]:
        logins = [login.removeprefix("@") for login in value.lower().replace(",", " ").split()]
        if not logins or not all(re.fullmatch(r"[\w.-]+", login) for login in logins):
            raise ValueError("should be user or organization logins, separated by commas")
        return logins

    @field_validator("database_url")
    @classmethod
    def _check_database_url(cls, value: SecretStr) -> SecretStr:
        scheme, _, rest = value.get_secret_value().partition("://")
        if scheme not in ("postgres", "postgresql", "postgresql+psycopg") or not rest:
            raise ValueError(
                "should be postgresql://USER:PASSWORD@HOST/DATABASE, or unset for SQLite"
            )
        return SecretStr(f"postgresql+psycopg://{rest}")

    @property
    def sqlite_file(self) -> Path:
        return self.data_dir / "lemmabot.sqlite"

    @property
    def mirrors_folder(self) -> Path:
        return self.data_dir / "mirrors"

    @property
    def scratch_folder(self) -> Path:
        """Holds a folder for each process, with the files of its Dafny runs."""
        return self.data_dir / "scratch"

    @property
    def cache_folder(self) -> Path:
        return (self.cache_dir or self.data_dir / "cache") / "repositories"

    def app(self) -> App:
        return App(self.app_id, self.private_key.get_secret_value(), Urls.of(self.github_url))

    def secrets(self) -> list[str]:
        """What must be kept out of the log."""
        address = self.database_url.get_secret_value() if self.database_url else ""
        passwords = re.findall(r"(?:://[^:/]*:|password=)([^@&]+)", address)
        key_lines = self.private_key.get_secret_value().splitlines()[1:-1]
        webhook_secret = self.webhook_secret.get_secret_value()
        return [webhook_secret, *passwords, *map(unquote, passwords), *key_lines]

    def serves(self, account: str) -> bool:
        return not self.accounts or account.lower() in self.accounts

    def capped(self, config: Config) -> Config:
        """A repository's settings, with a time budget that ends before the job is stopped."""
        # The other half is kept for verifying and publishing what the budget bought.
        seconds = min(config.budget.pull_request.seconds, self.job_seconds / 2)
        per_run = config.budget.pull_request.model_copy(update={"seconds": seconds})
        budget = config.budget.model_copy(update={"pull_request": per_run})
        return config.model_copy(update={"budget": budget})
