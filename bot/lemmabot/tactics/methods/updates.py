"""Spell an edit of a record or a map as a person would, and as this Dafny can."""

from collections import Counter

from lemmabot.dafny.syntax import nodes
from lemmabot.dafny.syntax.nodes import Binary, Call, Display, Expression, Member, Name
from lemmabot.dafny.syntax.printer import show
from lemmabot.tactics.candidate import Line
from lemmabot.tactics.logic import terms
from lemmabot.tactics.plans.context import Context
from lemmabot.tactics.plans.plan import Steps


def spelled(context: Context, value: Expression) -> Expression:
    def change(part: Expression) -> Expression | None:
        if isinstance(part, Call) and (update := _as_update(context, part)):
            return terms.transform_children(update, change) if update.updates else update.value
        if not context.scope.dialect.is_modern and (removal := _removal(context, part)):
            whole, keys = removal
            key = Name(context.fresh("key"))
            kept = [Binary("in", key, whole), *(Binary("!=", key, each) for each in keys.items)]
            variables = (nodes.Variable(key.name),)
            return nodes.MapComprehension(
                "map", variables, terms.conjoin(kept), None, terms.at(whole, key)
            )
        return None

    return terms.transform(value, change)


def size_hint(context: Context, target: Expression, value: Expression) -> Steps:
    """Return the assertion that Dafny 2.3 needs to count a map after a removal."""
    removal = None if context.scope.dialect.is_modern else _removal(context, value)
    if removal is None or removal[0] != target or len(removal[1].items) != 1:
        return ()
    before, key = nodes.Old(target), removal[1].items[0]
    restored = nodes.IndexUpdate(target, key, terms.at(before, key))
    return (Line(f"assert {show(terms.equal(restored, before))};", guess=True),)


def _removal(context: Context, value: Expression) -> tuple[Expression, Display] | None:
    match value:
        case Binary("-", whole, Display("set") as keys) if context.kind_of(whole) == "map":
            return whole, keys
    return None


def _as_update(context: Context, call: Call) -> nodes.FieldUpdate | None:
    """Write `Point(p.x, 0)` as `p.(y := 0)`."""
    constructor, datatype = context.scope.constructor(call), context.type_of(call)
    if constructor is None or len(context.constructors(datatype)) != 1:
        return None
    pairs = [(f.name, each) for f, each in zip(constructor.fields, call.arguments, strict=False)]
    copied = Counter(
        each.receiver
        for name, each in pairs
        if isinstance(each, Member) and each.name == name
        if context.has_type(each.receiver, datatype)
    )
    is_plain = not any(isinstance(each, nodes.NamedArgument) for each in call.arguments)
    if not (copied and is_plain and all(name for name, _ in pairs)):
        return None
    source = copied.most_common(1)[0][0]
    changed = (nodes.NamedArgument(n, each) for n, each in pairs if each != Member(source, n))
    return nodes.FieldUpdate(source, tuple(changed))
