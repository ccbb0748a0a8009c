"""Compose a small project from a seed, and draw edits of it."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from random import Random

from benchmarks.oracle.draft import Draft
from benchmarks.oracle.features import DAFNY_4_FEATURES, FEATURES, claim, constant, site
from benchmarks.plain import PROJECT_FILE, Files
from lemmabot.config import CONFIG_PATH

EDITS_OF_A_BASE = 20
"""Changes share a base, so that its runs are paid for once."""

_NUMBER = re.compile(rb"(?<![\w'])\d+")
_SPACE = re.compile(rb" ")


@dataclass(frozen=True)
class Change:
    kinds: tuple[str, ...]
    """What was edited."""
    base: Files
    head: Files


def changes_of(seed: int, *, is_legacy: bool = False) -> Iterator[Change]:
    """Yield different edits of one base, without end."""
    random = Random(seed)
    draft = _composed(random, is_legacy)
    # Some bases are broken already, and an edit may mend them.
    taken = dict([_drawn(draft, {})]) if draft.chance(0.2) else {}
    base = draft.render(taken)
    seen = [base]
    while True:
        edits = dict(_drawn(draft, taken) for _ in range(random.choice([1, 1, 1, 2])))
        if taken and draft.chance(0.1):
            edits = dict.fromkeys(taken, 0)
        kinds = tuple(draft.choices[number].kind for number in edits)
        head: Files = draft.render(taken | edits)
        if draft.chance(0.12):
            kind, head = _blind_edit(random, base)
            kinds = (kind,)
        if head not in seen:
            seen.append(dict(head))
            yield Change(kinds, base, head)


def _composed(random: Random, is_legacy: bool) -> Draft:
    d = Draft(random, is_legacy=is_legacy, is_project=not is_legacy and random.random() < 0.5)
    features = random.sample([*FEATURES, *(() if is_legacy else DAFNY_4_FEATURES)], 5)
    paths = [f"src/{name}.dfy" for name in ("base", "middle", "top")[: random.randint(2, 3)]]
    if d.chance(0.3):
        paths.append("src/more/other.dfy")
    # Most go into early files, so that there are files above them to break.
    homes = random.choices(paths, [3**-number for number in range(len(paths))], k=len(features))
    for number, path in enumerate(paths):
        is_top_level = d.chance(0.25 + 0.15 * number)
        scope = d.new_scope(path, "" if is_top_level else d.fresh("Part"))
        for owner, write in list(d.unused):
            if scope.can_see(owner):
                write(scope)
                if d.chance(0.6):  # or else a second file uses it too
                    d.unused.remove((owner, write))
        for feature in (each for each, home in zip(features, homes, strict=True) if home == path):
            feature(site(d, scope))
        if not d.terms:
            constant(site(d, scope))
        for _ in range(random.randint(0, 1) + (path == paths[-1])):
            claim(site(d, scope))
        if path != paths[-1] and d.chance(0.8):
            d.give_export_sets(scope)
    for owner, write in d.unused:
        if owner is scope or not scope.can_see(owner):
            write(d.new_scope(scope.file, ""))
    d.finish()
    _configure(d, paths)
    return d


def _configure(d: Draft, paths: list[str]) -> None:
    """Add the settings, and a false lemma that they keep out."""
    d.texts["extra/false.dfy"] = "lemma Wrong(x: int) ensures x > 0 { }\n"
    options = d.options or ["manual-triggers = true", 'default-function-opacity = "opaque"']
    if d.is_project and d.chance(0.7):
        chosen = d.edit("project file", "", *(each.replace(", ", "\n") for each in options))
        settings = ""
    else:
        chosen = ""
        inline = (f"options = {{ {each} }}\n" for each in options)
        table = d.random.choice(["[dafny]\n", '[[directory]]\npath = "src"\n'][: 2 - d.is_project])
        settings = d.edit("settings", "", *(table + each for each in inline))
    if d.is_project:
        listed = ", ".join(f'"{path}"' for path in paths[:-1])
        includes = d.edit("project file", '"src/**/*.dfy"', '"**/*.dfy"', listed)
        excludes = d.edit("project file", "", *(f'"{path}"' for path in paths[-2:]))
        if d.chance(0.3):
            includes, excludes = '"**/*.dfy"', d.edit("project file", '"extra/**"', "")
        elif d.chance(0.3):
            excludes, chosen = f'"{paths[0]}"', f'library = ["{paths[0]}"]\n{chosen}'
        project = f"includes = [{includes}]\nexcludes = [{excludes}]\n[options]\n{chosen}\n"
        d.texts[PROJECT_FILE] = project
    else:
        excluded = d.edit("settings", '"extra"', "")
        settings = f"exclude = [{excluded}]\n{settings}"
    d.texts[CONFIG_PATH] = settings


def _drawn(draft: Draft, taken: dict[int, int]) -> tuple[int, int]:
    """Draw a kind of edit first, so that rare kinds are tried as often as common ones."""
    random = draft.random
    kind = random.choice(sorted({choice.kind for choice in draft.choices}))
    number = random.choice([n for n, choice in enumerate(draft.choices) if choice.kind == kind])
    alternatives = range(len(draft.choices[number].alternatives))
    return number, random.choice([n for n in alternatives if n != taken.get(number, 0)])


def _blind_edit(random: Random, base: Files) -> tuple[str, Files]:
    """Edit the text with no regard to its meaning, to reach what no feature foresees."""
    path = random.choice(
        [path for path in base if path.startswith("src/") and _NUMBER.search(base[path])]
    )
    text, kind = base[path], random.choice(["number", "line", "comment", "comment", "file"])
    if kind == "file":
        return "deleted file", {other: raw for other, raw in base.items() if other != path}
    if kind == "line":
        lines = text.splitlines(keepends=True)
        del lines[random.choice([n for n, line in enumerate(lines) if line.strip()])]
        return "deleted line", {**base, path: b"".join(lines)}
    place = random.choice(list((_NUMBER if kind == "number" else _SPACE).finditer(text)))
    comment = random.choice([b" /* a remark */ ", b"\n  ", b" // a remark\n", b" // "])
    new = b"%d" % (int(place[0]) + 1) if kind == "number" else comment
    return kind, {**base, path: text[: place.start()] + new + text[place.end() :]}
