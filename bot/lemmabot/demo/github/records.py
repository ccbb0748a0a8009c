"""The stand-in's Apps, repositories, pull requests and checks. They are changed in place."""

import itertools
import random
import re
import secrets
import time
from dataclasses import dataclass, field
from typing import Any

from cryptography.hazmat.primitives.asymmetric.rsa import RSAPrivateKey, generate_private_key
from cryptography.hazmat.primitives.serialization import Encoding, NoEncryption, PrivateFormat

from lemmabot.demo.github.gitstore import Store

Json = dict[str, Any]

AUTHOR = "author"
MAINTAINER = "maintainer"

# Past 32 bits, as GitHub's ids are, so that a client with too narrow a column fails here too. The
# random start keeps two stand-ins from giving one database the same ids.
_ids = itertools.count(random.randrange(2**32, 2**40))


@dataclass(eq=False, kw_only=True)
class Record:
    id: int = field(default_factory=lambda: next(_ids))
    created_at: float = field(default_factory=time.time)

    @property
    def node_id(self) -> str:
        return f"{type(self).__name__}_{self.id:x}"


@dataclass(eq=False)
class App(Record):
    name: str
    permissions: dict[str, str]
    events: list[str]
    owner: str = MAINTAINER
    webhook_url: str | None = None
    webhook_secret: str = field(default_factory=lambda: secrets.token_hex(20), repr=False)
    key: RSAPrivateKey = field(default_factory=lambda: generate_private_key(65537, 2048))

    @property
    def private_key(self) -> str:
        form = Encoding.PEM, PrivateFormat.TraditionalOpenSSL, NoEncryption()
        return self.key.private_bytes(*form).decode()

    @property
    def slug(self) -> str:
        return re.sub("[^a-z0-9]+", "-", self.name.lower()).strip("-")

    @property
    def login(self) -> str:
        return f"{self.slug}[bot]"


@dataclass(eq=False)
class Installation(Record):
    app: App
    repositories: list["Repo"] = field(repr=False)
    permissions: dict[str, str]
    suspended: bool = False


@dataclass(eq=False)
class Token:
    installation: Installation
    repositories: list["Repo"]
    permissions: dict[str, str]
    expires_at: float


@dataclass(eq=False)
class Comment(Record):
    author: str
    body: str
    earlier: list[str] = field(default_factory=list, kw_only=True)  # its bodies before each edit
    reactions: list[str] = field(default_factory=list, kw_only=True)

    @property
    def edits(self) -> int:
        return len(self.earlier)

    def edit(self, body: str) -> None:
        self.earlier.append(self.body)
        self.body = body

    @property
    def is_report(self) -> bool:
        return bool(re.match(r"<!-- lemmabot:v\d+ report ", self.body))

    def status_of(self, name: str) -> str | None:
        """Return the word in capitals on an operation's line of a report, such as "VERIFIED"."""
        line = rf"(?<!\w){re.escape(name)}(?!\w).*?\b(VERIFIED|SKELETON|PENDING)\b"
        match = re.search(line, self.body)
        return match[1] if match else None


@dataclass(frozen=True)
class Anchor:
    commit: str
    path: str
    line: int
    start_line: int | None = None


@dataclass(eq=False)
class ReviewThread(Record):
    pull: "Pull" = field(repr=False)
    anchor: Anchor
    comments: list[Comment]
    resolved_by: str | None = None

    @property
    def path(self) -> str:
        return self.anchor.path

    @property
    def body(self) -> str:
        return self.comments[0].body

    @property
    def resolved(self) -> bool:
        return self.resolved_by is not None

    @property
    def line(self) -> int | None:
        """Its last line at the head. None once a push has changed its lines."""
        store, anchor = self.pull.repo.store, self.anchor
        if anchor.commit == self.pull.head_sha:
            return anchor.line
        changes = store.changes(anchor.commit, self.pull.head_sha)
        change = next((change for change in changes if change.old_path == anchor.path), None)
        shift = 0
        for hunk in store.hunks(change, context=0) if change else ():
            if hunk.old.stop <= (anchor.start_line or anchor.line):
                shift += len(hunk.new) - len(hunk.old)
            elif hunk.old.start <= anchor.line:
                return None
        return anchor.line + shift

    @property
    def start_line(self) -> int | None:
        first, last = self.anchor.start_line, self.line
        return first + last - self.anchor.line if first and last else None


@dataclass(eq=False)
class Pull(Record):
    repo: "Repo" = field(repr=False)
    number: int
    author: str
    head_repo: "Repo | None" = field(repr=False)  # None once the fork is deleted
    branch: str
    head_sha: str
    base: str = "main"
    draft: bool = False
    state: str = "open"
    comments: list[Comment] = field(default_factory=list, repr=False)
    reviews: list[Comment] = field(default_factory=list, repr=False)
    threads: list[ReviewThread] = field(default_factory=list, repr=False)

    @property
    def url(self) -> str:
        return f"{self.repo.url}/pull/{self.number}"

    def fork_point(self, head: str | None = None) -> str:
        store = self.repo.store
        return store.merge_base(store.resolve(self.base), head or self.head_sha)


@dataclass(eq=False)
class CheckRun(Record):
    app: App = field(repr=False)
    name: str
    head_sha: str
    status: str = "queued"
    conclusion: str | None = None
    external_id: str = ""
    details_url: str | None = None
    title: str = ""
    summary: str = ""
    annotations: list[Json] = field(default_factory=list)
    actions: list[Json] = field(default_factory=list)

    @property
    def buttons(self) -> list[str]:
        """GitHub shows them only once the run is complete."""
        return [action["label"] for action in self.actions] if self.conclusion else []


@dataclass(eq=False)
class Repo(Record):
    full_name: str
    url: str
    store: Store
    private: bool
    roles: dict[str, str] = field(default_factory=dict)
    associations: dict[str, str] = field(default_factory=dict)
    pulls: list[Pull] = field(default_factory=list)  # in the order of their numbers
    check_runs: list[CheckRun] = field(default_factory=list)
    pushed_at: float = 0.0

    def pull(self, number: int) -> Pull | None:
        return next((pull for pull in self.pulls if pull.number == number), None)


@dataclass(eq=False)
class Delivery(Record):
    """One attempt to deliver an event. Attempts at the same event share a GUID."""

    app: App = field(repr=False)
    guid: str
    event: str
    payload: Json = field(repr=False)
    redelivery: bool = False
    status_code: int = 0  # 0 when nothing answered
