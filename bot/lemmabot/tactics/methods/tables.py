"""The loops that fill a sequence or an array with a value for each index."""

from dataclasses import replace

from lemmabot.analysis.types import ValueType
from lemmabot.dafny.syntax import nodes
from lemmabot.dafny.syntax.nodes import Binary, Cardinality, Conditional, Expression, Name, Slice
from lemmabot.dafny.syntax.printer import show
from lemmabot.dafny.syntax.scopes import free_variables
from lemmabot.dafny.syntax.walk import walk
from lemmabot.tactics.candidate import Line
from lemmabot.tactics.logic import terms
from lemmabot.tactics.logic.linear import isolate, minus
from lemmabot.tactics.logic.simplify import instantiate, length_of
from lemmabot.tactics.logic.terms import ZERO, as_tabulation, at, equal, for_all, within
from lemmabot.tactics.methods.loop import upwards
from lemmabot.tactics.plans.context import BOUND_NAMES, INDEX_NAMES, Context
from lemmabot.tactics.plans.plan import (
    Assign,
    Branch,
    Declare,
    Fill,
    Steps,
    StoreArray,
    Unusable,
    assign,
    hint,
    invariant,
)

SELF_INITIALISING = ("int", "nat", "bool", "real", "char", "string", "seq", "set", "map")
"""Dafny 4 makes an array of any other type only from an initialiser."""


def has_table(value: Expression) -> bool:
    return any(map(as_tabulation, terms.subexpressions(value)))


def _holds(context: Context, place: Expression, value: Expression) -> list[Expression]:
    """Return `place == value`, spelled out wherever the value is a table."""
    if table := as_tabulation(value):
        return [equal(Cardinality(place), table[0]), *_filled(context, place, value, table[0])]
    if isinstance(value, Conditional) and has_table(value):
        cases = (value.condition, value.then), (terms.negate(value.condition), value.otherwise)
        return [terms.implies(test, f) for test, arm in cases for f in _holds(context, place, arm)]
    return [equal(place, value)]


def _filled(
    context: Context, place: Expression, table: Expression, end: Expression
) -> list[Expression]:
    bound = Name(context.fresh(*BOUND_NAMES))
    facts = _holds(context.declare(bound.name), at(place, bound), _element(table, bound))
    filled = for_all([bound.name], within(ZERO, bound, end), terms.conjoin(facts))
    rows = [read.collection for read in terms.unique(walk(filled)) if isinstance(read, nodes.Index)]
    # Of `s[k]` and `s[k + 1]` Dafny makes a trigger that needs both, and a branch has only one.
    is_shifted = len(set(rows)) < len(rows) and isinstance(_element(table, bound), Conditional)
    if is_shifted and isinstance(filled, nodes.Quantifier):
        return [replace(filled, attributes=(nodes.AttributeNode("trigger", (at(place, bound),)),))]
    return [filled]


def _element(table: Expression, index: Expression) -> Expression:
    parts = as_tabulation(table)
    assert parts is not None
    return instantiate(parts[2], {parts[1]: index})


def build_sequence(context: Context, target: Name, table: Expression) -> Steps:
    index = Name(context.fresh(*INDEX_NAMES))
    inside = context.declare(index.name)
    clauses = [equal(Cardinality(target), index), *_filled(inside, target, table, index)]
    element = _element(table, index)
    body: Steps = ()
    if has_table(element):
        row = Name(inside.fresh("row", "cell"))
        body = (Declare(row.name, context.argument(context.type_of(target)), element),)
        element = row
    body += (assign(target.name, Binary("+", target, terms.singleton("seq", element))),)
    loop = upwards(context, index, ZERO, length_of(table)).loop(map(invariant, clauses), body)
    return assign(target.name, terms.EMPTY_SEQUENCE), *loop


def store_array(context: Context, store: StoreArray) -> Steps:
    value = store.contents
    if isinstance(value, Conditional):
        arms = ((replace(store, contents=arm),) for arm in (value.then, value.otherwise))
        return (Branch(value.condition, *arms),)
    if context.kind_of(store.array) == "array2":
        return _store_matrix(context, store)
    if store.element:
        return _new_array(context, store, store.element)
    if value == Slice(store.array):
        return ()
    if cells := _cells(store.array, value):
        return (Assign(tuple(at(store.array, index) for index in cells), tuple(cells.values())),)
    if as_tabulation(value):
        return _overwrite(context, store.array, value)
    index = Name(context.fresh(*INDEX_NAMES))
    length = nodes.Member(store.array, "Length")
    copy = _at_once(context, store.array, terms.tabulation(length, index.name, at(value, index)))
    is_named = isinstance(value, Name)
    return (*copy, hint(equal(Slice(store.array), value))) if is_named else copy


def _new_array(context: Context, store: StoreArray, type_: ValueType) -> Steps:
    array, value, element = store.array, store.contents, context.scope.spelling.of_type(type_)
    if value == terms.EMPTY_SEQUENCE:
        return (Assign((array,), (nodes.New(element, (ZERO,)),)),)
    index = Name(context.fresh(*INDEX_NAMES))
    name = type_.name
    is_variable = isinstance(array, Name) and array.name in context.variables
    if (
        as_tabulation(value)
        and is_variable
        and (name in SELF_INITIALISING or name.startswith("bv"))
    ):
        length = length_of(value)
        done = _filled(context.declare(index.name), array, value, index)
        write = Assign((at(array, index),), (_element(value, index),))
        loop = upwards(context, index, ZERO, length).loop(map(invariant, done), (write,))
        return Assign((array,), (nodes.New(element, (length,)),)), *loop
    if (table := as_tabulation(value)) and not free_variables(table[2]):
        constant = nodes.Lambda((nodes.Variable("_"),), table[2])
        return (Assign((array,), (nodes.New(element, (table[0],), (constant,)),)),)
    if not isinstance(value, Name):
        items = Name(context.fresh("items"))
        return Declare(items.name, ValueType("seq", (type_,)), value), replace(
            store, contents=items
        )
    defined = nodes.ClauseNode("requires", (within(ZERO, index, Cardinality(value)),))
    copy = nodes.Lambda((nodes.Variable(index.name),), at(value, index), (defined,))
    allocation = Assign((array,), (nodes.New(element, (Cardinality(value),), (copy,)),))
    return (allocation, hint(equal(Slice(array), value))) if is_variable else (allocation,)


def _store_matrix(context: Context, store: StoreArray) -> Steps:
    row = Name(context.fresh(*INDEX_NAMES))
    column = Name(context.declare(row.name).fresh(*INDEX_NAMES))
    if not as_tabulation(store.contents) or not as_tabulation(_element(store.contents, row)):
        raise Unusable
    cells = _element(store.contents, row)
    sizes = (length_of(store.contents), length_of(cells))
    inside = terms.conjoin([within(ZERO, row, sizes[0]), within(ZERO, column, sizes[1])])
    header = f"forall {row.name}, {column.name} | {show(inside)}"
    fill = Fill(header, nodes.Index(store.array, (row, column)), _element(cells, column))
    if store.element is None:
        return (fill,)
    return Assign(
        (store.array,), (nodes.New(context.scope.spelling.of_type(store.element), sizes),)
    ), fill


def _cells(array: Expression, value: Expression) -> dict[Expression, Expression] | None:
    """Return the new values by index, if only a few cells change."""
    if value == Slice(array):
        return {}
    if isinstance(value, nodes.IndexUpdate):
        earlier = _cells(array, value.collection)
        return None if earlier is None else earlier | {value.index: value.value}
    if (table := as_tabulation(value)) is None:
        return None
    cells, index, element = {}, Name(table[1]), table[2]
    while isinstance(element, Conditional) and isinstance(test := element.condition, Binary):
        if element.then == at(array, index) and test.operator != "!=":
            element = element.otherwise
            continue
        solved = isolate(index, test.left, test.right)
        if not solved or abs(solved[0]) != 1 or test.operator not in ("==", "!="):
            return None
        arms = (element.then, element.otherwise)
        new, element = arms if test.operator == "==" else arms[::-1]
        position = solved[1] if solved[0] > 0 else minus(ZERO, solved[1])
        cells[position] = instantiate(new, {index.name: position})
    return cells if element == at(array, index) else None


def _overwrite(context: Context, array: Expression, table: Expression) -> Steps:
    index, bound = Name(context.fresh(*INDEX_NAMES)), Name(context.fresh(*BOUND_NAMES))
    cell, value, length = at(array, index), _element(table, index), length_of(table)
    unrelated = terms.replace_terms(value, {cell: ZERO, nodes.Member(array, "Length"): ZERO})
    if terms.contains(unrelated, array):
        return _at_once(context, array, table)
    new = _element(table, bound)
    reads_arrays = any(
        isinstance(part, nodes.Index | Slice) and context.kind_of(part.collection) == "array"
        for part in terms.subexpressions(new)
    )
    done = equal(at(array, bound), nodes.Old(new) if reads_arrays else new)
    waiting = equal(at(array, bound), nodes.Old(at(array, bound)))
    clauses = [invariant(for_all([bound.name], within(ZERO, bound, index), done))]
    if reads_arrays:
        clauses.append(invariant(for_all([bound.name], within(index, bound, length), waiting)))
    clauses.append(Line(f"modifies {show(array)}"))
    return upwards(context, index, ZERO, length).loop(clauses, _write(cell, value))


def _write(cell: Expression, value: Expression) -> Steps:
    if isinstance(value, Conditional) and terms.contains(value, cell):
        then, otherwise = _write(cell, value.then), _write(cell, value.otherwise)
        return (Branch(value.condition, then, otherwise),)
    return () if value == cell else (Assign((cell,), (value,)),)


def _at_once(context: Context, array: Expression, table: Expression) -> Steps:
    """Fill an array with a `forall` statement, which reads every cell before it writes any."""
    index = Name(context.fresh(*INDEX_NAMES))
    header = f"forall {index.name} | {show(within(ZERO, index, length_of(table)))}"
    return (Fill(header, at(array, index), _element(table, index)),)
