"""The few files that people push in the interleavings, and the verdict that each deserves."""

FILES = {
    "prose": {"README.md": "Nothing to prove here.\n"},
    "sound": {"sound.dfy": "lemma Sound() ensures 1 == 1 { assert true; }\n"},
    "broken": {"broken.dfy": "lemma Broken() ensures 1 == 2 { assert true; }\n"},
    "assumed": {"assumed.dfy": "lemma Trusted(n: nat) ensures n < 9 { assume {:axiom} n < 9; }\n"},
    "target": {"target.dfy": "method Next(x: int) returns (y: int) ensures y == x + 1\n"},
    "riddle": {"riddle.dfy": "lemma Riddle(n: nat) ensures 1 == 2 || n > 0\n"},
}


def receipts(pull):
    return [comment for comment in pull.bot_comments if " receipt " in comment.body]


def deserves_to_pass(repo, head, base, is_accepted):
    """A commit may add nothing false or unfinished to its base, and an axiom only if accepted."""
    store = repo.record.store
    start = store.merge_base(store.resolve(base), head)
    changed = [change.path for change in store.changes(start, head) if change.path.endswith(".dfy")]
    texts = [text.decode() for path in changed if (text := repo.read(head, path))]
    return not any(
        "1 == 2" in text or "{" not in text or ("assume" in text and not is_accepted)
        for text in texts
    )
