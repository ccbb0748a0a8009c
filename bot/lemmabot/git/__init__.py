"""The only code that starts git.

Commits are read from git's objects into memory and never checked out, so no attribute, filter,
hook or link in a repository can change what is verified, or make anything run.
"""

from lemmabot.git.local import work_tree, work_tree_scope
from lemmabot.git.mirror import Mirror
from lemmabot.git.process import GitFailed, Remote
from lemmabot.git.snapshot import Snapshot, scope_between

__all__ = [
    "GitFailed",
    "Mirror",
    "Remote",
    "Snapshot",
    "scope_between",
    "work_tree",
    "work_tree_scope",
]
