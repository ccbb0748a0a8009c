import os
import subprocess
from dataclasses import dataclass
from pathlib import Path

import pytest

from tests.support.dafny import write_tree


@dataclass(frozen=True)
class Checkout:
    root: Path

    def git(self, *arguments, stdin=None):
        return subprocess.run(
            [
                "git",
                "-c",
                "user.name=author",
                "-c",
                "user.email=author@example.invalid",
                *arguments,
            ],
            cwd=self.root,
            env={"PATH": os.environ["PATH"], "GIT_CONFIG_NOSYSTEM": "1"},
            input=stdin,
            check=True,
            capture_output=True,
            text=True,
        ).stdout.strip()

    def commit(self, files):
        """None deletes a file, and a Path makes a link."""
        for name, content in files.items():
            (self.root / name).unlink(missing_ok=True)
            if isinstance(content, Path):
                (self.root / name).symlink_to(content)
            elif content is not None:
                write_tree(self.root, {name: content})
        self.git("add", "--all")
        self.git("commit", "--allow-empty", "--message=Change")
        return self.git("rev-parse", "HEAD")


@pytest.fixture
def new_checkout(tmp_path):
    def create(name):
        checkout = Checkout(tmp_path.resolve() / name)
        checkout.root.mkdir(parents=True)
        checkout.git("init", "--initial-branch=main")
        return checkout

    return create


@pytest.fixture
def checkout(new_checkout):
    return new_checkout("project")
