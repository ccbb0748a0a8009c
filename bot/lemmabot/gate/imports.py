"""Decide whether an answer may add an import. Only a module of Dafny's own library qualifies."""

import re
from itertools import pairwise

from lemmabot.dafny.project.program import Program
from lemmabot.dafny.source.declarations import Declaration

_PLAIN = re.compile(r"import (\w+ = )?Std( \. \w+)+")


def local_name(declaration: Declaration) -> str:
    """Return the name that a declaration adds to its scope: `Seq` for `import Std.X.Seq`."""
    return declaration.name.rpartition(".")[2]


def has_standard_library(program: Program) -> bool:
    """Return whether the project turns the library on, and `Std` can mean nothing else."""
    return bool(program.options.get("standard-libraries")) and not any(
        "Std" in (d.name.split(".") if d.kind != "import" else [local_name(d)])
        for d in program.declarations
    )


def objection_to_import(program: Program, addition: Declaration) -> str | None:
    """Return why an import may not be added, as the end of a sentence; None if it may."""
    if not _PLAIN.fullmatch(" ".join(token.text for token in addition.tokens)):
        return "but only a plain import of a `Std` module may be added, without `opened`"
    if not has_standard_library(program):
        return "but the project does not turn Dafny's standard library on"
    name = local_name(addition)
    if name == "Std" or any(_spells(declaration, name) for declaration in program.declarations):
        advice = f"write `import Std{name} = {addition.bases[0]}`"
        return f"whose name {name} is in use, and could change meaning; {advice}"
    return None


def _spells(declaration: Declaration, name: str) -> bool:
    """Return whether it uses a name, other than after a dot, where an import changes nothing."""
    pairs = pairwise(["", *(token.text for token in declaration.own_tokens)])
    return name == local_name(declaration) or any(b == name and a != "." for a, b in pairs)
