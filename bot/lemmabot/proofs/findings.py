"""Make a finding about a declaration, or about a whole file."""

from collections.abc import Sequence

from lemmabot.dafny.source.declarations import Declaration
from lemmabot.findings import Finding, Kind, Weight, stable_id


def about(
    subject: Declaration,
    kind: Kind,
    weight: Weight,
    message: str,
    meaning: Sequence[object],
    evidence: str = "",
) -> Finding:
    """Return a finding at a declaration. Its ID changes only when `meaning` does."""
    identity, name = stable_id(kind, *meaning), subject.qualified_name
    return Finding(identity, kind, weight, name, subject.file, subject.line, message, evidence)


def blocker(subject: Declaration, kind: Kind, message: str) -> Finding:
    """Return a finding at a declaration that only a fix can clear."""
    return about(subject, kind, Weight.BLOCKS, message, (subject.file, subject.qualified_name))


def about_file(file: str, message: str, meaning: object) -> Finding:
    """Return a finding about a whole file, which has to be accepted."""
    identity = stable_id(Kind.ASSUMPTION, file, meaning)
    return Finding(identity, Kind.ASSUMPTION, Weight.NEEDS_ACCEPTING, "", file, 1, message)
