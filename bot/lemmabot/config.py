"""A repository's settings, from .github/lemmabot.toml. Every key is optional."""

import posixpath
import re
import tomllib
from collections.abc import Iterable, Sequence
from functools import cache
from typing import Any, get_args

from pydantic import BaseModel, ConfigDict, Field, ValidationError, field_validator

from lemmabot.errors import LemmabotError, did_you_mean
from lemmabot.text import read_prose
from lemmabot.tree import Tree

CONFIG_PATH = ".github/lemmabot.toml"

OptionValue = bool | int | str


class Section(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False)


class DafnySettings(Section):
    version: str | None = None
    options: dict[str, OptionValue] = Field(default_factory=dict)


class DirectorySettings(DafnySettings):
    path: str


class ProofsSettings(Section):
    all: bool = False
    """Verify every file whole, whatever changed."""
    stability: bool = False
    seeds: int = Field(default=3, ge=1, le=50)
    cost_limit: int = Field(default=2_000_000, ge=0)
    cost_growth: float = Field(default=3.0, ge=1)


class SynthesisSettings(Section):
    automatic: bool = True
    markers: tuple[str, ...] = ("TODO", "FIXME", "YOUR CODE HERE")


class ClaimsSettings(Section):
    requirements: tuple[str, ...] = ("**/REQUIREMENTS.md", "**/requirements.md")
    mappings: tuple[str, ...] = ("**/mapping*.json", "**/mappings/*.json", "**/*.claims.json")
    ordinary_comments: bool = False
    duvet: bool = False

    @property
    def patterns(self) -> tuple[str, ...]:
        """The globs of all files that hold claims and are not Dafny."""
        return (*self.requirements, *self.mappings)


class ModelSettings(Section):
    informalize: str = "claude-haiku-5-5"
    compare: str = "claude-sonnet-5-6"
    synthesize: str = "claude-sonnet-5-6"
    escalate: str = "claude-opus-5-6"


class Budget(Section):
    iterations: int = Field(ge=0)
    tokens: int = Field(ge=0)
    usd: float = Field(ge=0)
    seconds: float = Field(ge=0)


class TargetBudget(Budget):
    iterations: int = Field(default=16, ge=0)
    tokens: int = Field(default=500_000, ge=0)
    usd: float = Field(default=3.0, ge=0)
    seconds: float = Field(default=600, ge=0)


class PullRequestBudget(Budget):
    iterations: int = Field(default=100, ge=0)
    tokens: int = Field(default=3_000_000, ge=0)
    usd: float = Field(default=10.0, ge=0)
    seconds: float = Field(default=1500, ge=0)


class BudgetSettings(Section):
    target: TargetBudget = TargetBudget()
    pull_request: PullRequestBudget = PullRequestBudget()


class Config(Section):
    exclude: tuple[str, ...] = ()
    accepted: str | None = None
    """The folder whose files can accept findings. Without one, no file can."""
    dafny: DafnySettings = DafnySettings()
    directory: tuple[DirectorySettings, ...] = ()
    proofs: ProofsSettings = ProofsSettings()
    synthesis: SynthesisSettings = SynthesisSettings()
    claims: ClaimsSettings = ClaimsSettings()
    models: ModelSettings = ModelSettings()
    budget: BudgetSettings = BudgetSettings()

    @field_validator("accepted")
    @classmethod
    def _folder_in_the_repository(cls, written: str | None) -> str | None:
        if written is None:
            return None
        folder = posixpath.normpath(written.strip().replace("\\", "/")).lstrip("/")
        if folder.partition("/")[0] in ("", ".", ".."):
            raise ValueError('write a folder of the repository, like ".github/lemmabot-accepted"')
        return folder

    def excludes(self, path: str) -> bool:
        return matches_any(path, self.exclude)

    def dafny_for(self, path: str) -> DafnySettings:
        """The top-level settings, overridden by each enclosing directory, outermost first."""
        version, options = self.dafny.version, dict(self.dafny.options)
        for directory in sorted(self.directory, key=lambda d: len(d.path)):
            if matches_any(path, [directory.path]):
                version = directory.version or version
                options.update(directory.options)
        return DafnySettings(version=version, options=options)


def load_config(tree: Tree) -> Config:
    return parse_config(tree.read(CONFIG_PATH))


def parse_config(raw: bytes | None, path: str = CONFIG_PATH) -> Config:
    """Read a settings file's bytes. None gives the defaults, and errors name `path`."""
    if raw is None:
        return Config()
    try:
        return Config.model_validate(read_toml(raw, path))
    except ValidationError as error:
        problems = dict.fromkeys(_explain(e["loc"], e["type"], e["msg"]) for e in error.errors())
        raise LemmabotError(f"{path}: {' '.join(problems)}") from None


def read_toml(raw: bytes, path: str) -> dict[str, Any]:
    try:
        return tomllib.loads(read_prose(raw))
    except (tomllib.TOMLDecodeError, RecursionError) as error:
        raise LemmabotError(f"{path} is not valid TOML: {error}. Fix that line.") from None


def matches_any(path: str, patterns: Iterable[str]) -> bool:
    """Match globs from the root. `**` crosses folders, and a folder stands for all inside it."""
    return any(_glob(pattern).fullmatch(path) for pattern in patterns)


@cache
def _glob(pattern: str) -> re.Pattern[str]:
    parts = [part for part in pattern.replace("\\", "/").split("/") if part not in ("", ".")]
    wildcards = {"**/": "(?:[^/]+/)*", "**": ".*", "*": "[^/]*", "?": "[^/]"}
    pieces = re.split(r"(\*\*/|\*\*|\*|\?)", re.sub(r"(\*\*/)+", "**/", "/".join(parts)))
    body = "".join(wildcards.get(piece, re.escape(piece)) for piece in pieces)
    return re.compile(f"{body}(?:/.*)?" if parts else ".*", re.DOTALL)


def _explain(location: Sequence[str | int], problem: str, message: str) -> str:
    keys = [key for key in location if isinstance(key, str)]
    if problem != "extra_forbidden":
        wanted = "Input should be a list" if problem == "tuple_type" else message
        return f"{'.'.join(keys)}: {wanted.removeprefix('Value error, ')}."
    section: Any = Config
    for key in keys[:-1]:
        annotation = section.model_fields[key].annotation
        section = (get_args(annotation) or (annotation,))[0]
    valid = list(section.model_fields)
    advice = did_you_mean(keys[-1], valid) or f" The keys there are {', '.join(valid)}."
    return f"unknown key {'.'.join(keys)}.{advice}"


def config_or_default(tree: Tree) -> Config:
    """Return a tree's settings, or the defaults if its settings file is broken."""
    try:
        return load_config(tree)
    except LemmabotError:
        return Config()
