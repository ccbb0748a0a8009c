"""Make a finding about a declaration, or about a whole file."""

from lemmabot.dafny.source.declarations import Declaration
from lemmabot.findings import Finding, Kind, Weight, stable_id


def about(
    subject: Declaration,
    identity: str,
    kind: Kind,
    weight: Weight,
    message: str,
    evidence: str = "",
) -> Finding:
    """Return a finding at the name of a declaration."""
    name = subject.qualified_name
    return Finding(identity, kind, weight, name, subject.file, subject.line, message, evidence)


def about_file(file: str, message: str, meaning: object) -> Finding:
    """Return a finding about a whole file, which has to be accepted."""
    identity = stable_id(Kind.ASSUMPTION, file, meaning)
    return Finding(identity, Kind.ASSUMPTION, Weight.NEEDS_ACCEPTING, "", file, 1, message)
