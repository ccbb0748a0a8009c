"""Check a change that is written out in a test."""

import re
from pathlib import Path
from textwrap import dedent

from lemmabot.cache import MemoryCache
from lemmabot.config import load_config
from lemmabot.findings import Weight
from lemmabot.git.snapshot import scope_between
from lemmabot.proofs import check_proofs
from lemmabot.tree import FileSelection, Tree


def tree_of(files):
    contents = {
        path: text if isinstance(text, bytes) else dedent(text).lstrip("\n").encode()
        for path, text in files.items()
        if text is not None
    }
    return Tree(Path("/"), contents, listing=(), on_disk=False)


def change(base, edits):
    """`edits` are laid over `base`, and None deletes a file."""
    return scope_between(tree_of(base), tree_of(base | edits))


async def check(verifier, base, edits, cache=None, named=None):
    """With no base, the edited files are checked as `lemmabot check PATH...` would."""
    scope = (
        FileSelection(tree_of(edits), tuple(named or edits))
        if base is None
        else change(base, edits)
    )
    config = load_config(scope.base or scope.head)
    return await check_proofs(scope, config, verifier, cache or MemoryCache())


def side_by_side(cases, side):
    """Many cases in one file, since every start of Dafny costs a second.

    Each capitalised name gets its case's name behind it: `Max` becomes `Max_Flipped`.
    """
    texts = ((name, dedent(case[side])) for name, case in cases.items())
    own_name = re.compile(r"(?<!// )(?<!\B@)\b[A-Z]\w*")
    return "\n".join(own_name.sub(rf"\g<0>_{name}", text) for name, text in texts)


def case_of(finding):
    return finding.name.partition(".")[0].rpartition("_")[2]


def weight_of(finding):
    if not finding.new:
        return f"old {finding.kind}"
    suffix = {Weight.BLOCKS: "", Weight.NEEDS_ACCEPTING: " to accept", Weight.NOTE: " noted"}
    return f"{finding.kind}{suffix[finding.weight]}"


def summary(result):
    assert result.breakdowns == ()
    return sorted((finding.name or finding.file, weight_of(finding)) for finding in result.findings)
