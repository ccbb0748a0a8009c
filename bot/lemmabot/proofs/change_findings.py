"""Word the findings about changed guarantees, and give each its ID."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace

from lemmabot.analysis.contracts import ComparableContract
from lemmabot.analysis.history import History
from lemmabot.analysis.symbols import Symbol
from lemmabot.decision import Decision
from lemmabot.findings import Finding, Kind, Weight, stable_id
from lemmabot.proofs.change_causes import Group
from lemmabot.proofs.change_diffs import contract_diff, contract_lines, definition_diff
from lemmabot.proofs.changed_definitions import Difference
from lemmabot.proofs.findings import about
from lemmabot.proofs.implication import Relations
from lemmabot.proofs.lost_examples import Example
from lemmabot.text import some_of

_MOST_SWAPS = 5


def about_groups(
    groups: Sequence[Group], relations: Relations, examples: Mapping[Difference, Example]
) -> Finding:
    """Return the one finding for a cause. The first group says what that is."""
    root = groups[0]
    lost = list(dict.fromkeys(each for group in groups for each in group.lost(relations)))
    place = _place(root, lost)
    message = _what_changed(groups) + (
        _loss(groups, lost, relations, examples.get(lost[0])) if lost else _no_loss(root, relations)
    )
    members = list(dict.fromkeys(each for group in groups for each in group.members))
    if root.definition and len(lost) < len(members):
        message += f" Resting on it: {_subjects(members)}."
    # A field's own guarantee is its type, which the meaning of its definition covers.
    fields = {g.definition for g in groups if g.definition and not g.definition.kind.is_callable}
    meanings = [
        _meaning(g) for g in groups if g.definition or g.members[0].old.declaration not in fields
    ]
    declaration = place.declaration
    if place.is_inherited:  # its text is in another module, which may well be untouched
        declaration = root.members[0].new.program.get(place.module) or declaration
    is_stronger = not lost and any(
        not relations[each].new_follows for each in root.affected() if each in relations
    )
    return Finding(
        stable_id(
            Kind.CONTRACT_CHANGE, sorted(map(repr, meanings)) if meanings[1:] else meanings[0]
        ),
        Kind.CONTRACT_CHANGE,
        Weight.NEEDS_ACCEPTING if lost else Weight.NOTE,
        place.qualified_name,
        declaration.file,
        declaration.line,
        message,
        "\n\n".join(dict.fromkeys(filter(None, (d for group in groups for d in _diffs(group))))),
        good_news=is_stronger and not any(each.guarded for each in members),
    )


def about_removals(
    removed: Sequence[ComparableContract],
    heirs: Sequence[tuple[ComparableContract, Sequence[ComparableContract]]],
    history: History,
) -> Finding:
    """Return the one finding for what was removed, and for what modules and types inherited."""
    sentences, diffs = [], []
    if removed[1:]:
        names = _names(each.symbol for each in removed)
        sentences.append(f"{names} were removed, and their guarantees with them.")
    elif removed:
        sentences.append(
            f"This {removed[0].declaration.kind} was removed, and its guarantee with it."
        )
    meanings = [(each.symbol.qualified_name, each.meaning) for each in removed]
    for heir, lost in heirs:
        name, now = heir.declaration.qualified_name, history.later.get(heir.declaration)
        members = _names(Symbol.of(each.declaration) for each in lost)
        what = "no longer inherits" if now else "was removed, with what it inherited:"
        sentences.append(f"`{name}` {what} {members}.")
        diffs.append(definition_diff(heir.declaration, now))
        meanings += ((f"{name}: {each.declaration.name}", each.meaning) for each in lost)
    if gained := _new_in_same_files(removed, history):
        sentences.append(f"New in the same file: {some_of(gained)}.")
    owners = [each.declaration for each in (*removed, *(heir for heir, _ in heirs))]
    place = history.later.get(owners[0], owners[0])
    gone = (*removed, *(each for _, lost in heirs for each in lost))
    message, meaning = " ".join(sentences), [part for pair in sorted(meanings) for part in pair]
    evidence = "\n\n".join(dict.fromkeys(filter(None, (*diffs, *map(_as_removed, gone)))))
    finding = about(place, Kind.CONTRACT_CHANGE, Weight.NEEDS_ACCEPTING, message, meaning, evidence)
    if owners[0] in history.later:
        return finding
    absent = dict.fromkeys(d.qualified_name for d in owners if d not in history.later)
    return replace(finding, line=1, removed=tuple(absent))


def _new_in_same_files(removed: Sequence[ComparableContract], history: History) -> list[str]:
    """Return the new declarations of the same kinds and files, which may be the replacements."""
    homes = {(each.declaration.file, each.declaration.kind) for each in removed}
    new = (d for d in history.subjects if d not in history.earlier)
    return [d.qualified_name for d in new if (d.file, d.kind) in homes]


def _as_removed(contract: ComparableContract) -> str:
    return "\n".join(f"- {line}" for line in contract_lines(contract))


def _place(group: Group, lost: Sequence[Difference]) -> Symbol:
    first = group.members[0]
    now = group.definition and first.successor(group.symbol_in(first))
    return Symbol.of(now.declaration) if now else (lost or group.members)[0].new.symbol


def _what_changed(groups: Sequence[Group]) -> str:
    root, first = groups[0], groups[0].members[0]
    if root.definition:
        others = [g.definition.qualified_name for g in groups[1:] if g.definition]
        if others:
            return f"This definition changed, and {some_of(others)} with it. "
        return "This definition changed. " if root.affected() else ""
    swaps = ", and ".join(f"`{new}` for `{old}`" for old, new in first.replaced[:_MOST_SWAPS])
    through = f"It changed through {_names(first.redefined)}. " if first.redefined else ""
    if not root.is_own:
        return f"The contracts of {_subjects(root.members)} now have {swaps}. "
    return through + (f"It now has {swaps}. " if swaps else "")


def _loss(
    groups: Sequence[Group], lost: Sequence[Difference], relations: Relations, shown: Example | None
) -> str:
    first, relation = lost[0], relations[lost[0]]
    whose = "" if groups[0].is_own and not groups[1:] else f" of {_subjects(lost)}"
    example = f" {shown.sentence}" if shown else ""
    if shown and shown.is_proof:
        where = f" In `{first.new.symbol.qualified_name}`:" if lost[1:] else ""
        return f"The old guarantee{whose} no longer follows.{where}{example}"
    obstacle, graph = relation.obstacle, first.old.analysis.dependencies
    recursive = [s for s in first.redefined if s.kind.is_function and graph.cycle(s)]
    if relation.old_follows is Decision.NO and recursive and not shown:
        obstacle = f"no proof by induction was found for {_names(recursive)}"
    if obstacle:
        what = f"the old guarantee{whose} with the new"
        return f"lemmabot could not compare {what}: {obstacle}.{example}"
    return (
        f"The old guarantee{whose} no longer follows: "
        f"Dafny could not derive it from the new contract.{example}"
    )


def _no_loss(group: Group, relations: Relations) -> str:
    first = group.members[0]
    if group.is_own and relations[first].new_follows:
        return "The contract changed, and the new one is equivalent to the old."
    if group.is_own:
        return "The contract is stronger: the old one follows from it."
    if group.definition is None or (group.affected() and not first.guarded):
        return "Each contract is stronger or the same: the old one follows."
    if group.symbol_in(first) in first.grown:
        return "This type grew. For its old values, each contract says what it said."
    if group.symbol_in(first) in first.equivalent:
        return "This definition was rewritten, and Dafny proves it equivalent to the old."
    return "This code changed, and the statements of the lemmas about it did not."


def _meaning(group: Group) -> object:
    """Return all that an acceptance covers. It lapses when any of that changes."""
    domains = sorted({pair for each in group.members for pair in each.new_domains.items()})
    return (_both_sides(group), domains) if domains else _both_sides(group)


def _both_sides(group: Group) -> object:
    first = group.members[0]
    if group.is_own:
        own = (first.old.symbol.qualified_name, first.old.meaning, first.new.meaning)
        return (*own, first.changed_defaults) if first.changed_defaults else own
    if group.definition is None:
        return sorted((each.old.meaning, each.new.meaning) for each in group.members)
    causes = {each: group.symbol_in(each) for each in group.members}
    return (
        group.definition.qualified_name,
        sorted({each.old.prints.value(cause) for each, cause in causes.items()}),
        sorted({e.new.prints.value(s) for e, c in causes.items() if (s := e.successor(c))}),
        sorted(e.new.meaning for e in group.members if not e.new.form.implies(e.old.form)),
    )


def _diffs(group: Group) -> Iterator[str]:
    first = group.members[0]
    edits = [group.symbol_in(first)] if group.definition else first.redefined
    definitions = [
        definition_diff(old.declaration, now.declaration if (now := first.successor(old)) else None)
        for old in edits
    ]
    contracts = [contract_diff(each.old, each.new) for each in group.members]
    if group.is_own and not any((*contracts, *definitions)):  # its body gives it hidden clauses
        contracts = [definition_diff(first.old.declaration, first.new.declaration)]
    yield from (*definitions, *contracts) if group.definition else (*contracts, *definitions)


def _names(found: Iterable[Symbol]) -> str:
    return some_of(list(dict.fromkeys(symbol.qualified_name for symbol in found)))


def _subjects(group: Iterable[Difference]) -> str:
    return _names(each.new.symbol for each in group)
