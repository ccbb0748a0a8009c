"""Make commits in the current folder, as a person would."""

import subprocess
from pathlib import Path

from tests.support.dafny import write_tree


def git(*arguments, **options):
    identity = ["-c", "user.name=author", "-c", "user.email=author@example.test"]
    done = subprocess.run(
        ["git", *identity, *arguments], check=True, capture_output=True, **options
    )
    return done.stdout.decode().strip()


def commit(files=None):
    """Commit these files and whatever else changed. The first commit starts the branch `main`."""
    write_tree(Path.cwd(), files or {})
    if not Path(".git").exists():
        git("init", "--initial-branch", "main")
    git("add", "--all")
    git("commit", "--allow-empty", "--message", "Change")
    return git("rev-parse", "HEAD")
