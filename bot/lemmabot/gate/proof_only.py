"""Show that a repair changed only proof text, by erasing all of it and comparing what is left.

Erased are assertions, loop clauses, `calc`, ghost variables and fields, lemma calls, and the
branches and loops that hold nothing else. A variable counts as ghost only if it is declared so.
Dafny itself then checks that no ghost value reaches the code that is left.
"""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from difflib import SequenceMatcher
from typing import cast

from lemmabot.analysis.assumptions import quoted
from lemmabot.dafny.source.declarations import Declaration, DeclarationKind
from lemmabot.dafny.syntax import nodes, statements
from lemmabot.dafny.syntax.nodes import Expression, Node, Statement
from lemmabot.dafny.syntax.printer import show
from lemmabot.dafny.syntax.scopes import free_variables, pattern_variables
from lemmabot.dafny.syntax.statements import Block, Definition
from lemmabot.dafny.syntax.walk import children, last_name, map_children, rewrite, walk

Locals = Mapping[str, bool]
"""Each local variable in scope, and whether it is ghost."""

_COMPOUND = (
    *statements.LOOPS,
    statements.If,
    statements.IfCase,
    statements.MatchStatement,
    statements.Forall,
)


def executable_change(
    target: Declaration, old: Definition, new: Definition, known: Sequence[Declaration]
) -> str | None:
    """A phrase for the first change to what executes, or to a function's value."""
    if not target.kind.is_function and target.is_marked_ghost:
        return None
    ghost_names: dict[str, bool] = {}
    for declaration in known:
        for name in (declaration.name, *declaration.introduces):
            ghost_names[name] = ghost_names.get(name, True) and declaration.is_marked_ghost
    formals = {formal.name: formal.ghost for formal in (*target.parameters, *target.results)}
    effectful = (d for d in known if d.kind is DeclarationKind.METHOD and not d.is_marked_ghost)
    library = frozenset(last_name(call.callee) for call in library_calls(old, new, known))
    eraser = _Eraser(
        ghost_names | dict.fromkeys(library, True), frozenset(m.name for m in effectful)
    )
    before, after = (_executable(side, eraser, formals) for side in (old, new))
    return None if before == after else _first_difference(before, after)


def library_calls(
    old: Definition, new: Definition, known: Sequence[Declaration]
) -> list[nodes.Call]:
    """Return the added calls of what the program does not declare, and a library then must.

    They count as proof text, so Dafny has to confirm that each is ghost.
    """
    taken = {node.name for node in walk(old) if isinstance(node, nodes.Name | nodes.Member)}
    taken.update(declaration.name for declaration in known)
    calls = (node.call for node in walk(new) if isinstance(node, statements.CallStatement))
    return [c for c in calls if isinstance(c, nodes.Call) and last_name(c.callee) not in taken]


def dropped_assertions(old: Node, new: Node) -> list[statements.Assertion]:
    """Return each `assert` of the old text whose condition the new text no longer asserts."""
    kept = {each.condition for each in _assertions(new)}
    return [each for each in _assertions(old) if each.condition not in kept]


def _assertions(text: Node) -> list[statements.Assertion]:
    return [n for n in walk(text) if isinstance(n, statements.Assertion) and n.keyword == "assert"]


def _executable(definition: Definition, eraser: "_Eraser", formals: Locals) -> list[Node]:
    jumps = (node for node in walk(definition) if isinstance(node, statements.Jump))
    eraser = replace(eraser, jump_labels=frozenset(jump.words[-1] for jump in jumps))
    parts = [rewrite(part, _plain) for part in (definition.body, definition.by_method) if part]
    return [eraser.inside(part, formals) for part in parts]


def _plain(node: Node) -> Node:
    """Drop a node's attributes, and the proof text that can stand in an expression."""
    match node:
        case nodes.StatementExpression(statement, value) if not _is_expectation(statement):
            return value
        case nodes.Let(patterns, ":=" | ":|", body=body):
            bound = {variable.name for variable in pattern_variables(patterns)}
            if not bound & free_variables(body):
                return body
    erasable = {"attributes": (), "proof": None}
    present = {name: empty for name, empty in erasable.items() if getattr(node, name, None)}
    return replace(node, **present)  # type: ignore[arg-type]


def _is_expectation(statement: Statement) -> bool:
    return isinstance(statement, statements.Assertion) and statement.keyword == "expect"


@dataclass(frozen=True)
class _Eraser:
    ghost_names: Locals
    """A name is ghost only if every declaration that bears it is."""
    methods: frozenset[str]
    jump_labels: frozenset[str] = frozenset()

    def inside(self, node: Node, scope: Locals) -> Node:
        if not isinstance(node, Block):
            return map_children(node, lambda child: self.inside(child, scope))
        kept: list[Statement] = []
        for statement in self._flattened(node):
            kept += filter(None, [self._erase(statement, scope)])
            if isinstance(statement, statements.Declare):
                declared = pattern_variables(statement.patterns)
                scope = {**scope, **{variable.name: statement.ghost for variable in declared}}
        return Block(tuple(kept))

    def _flattened(self, block: Block) -> Iterator[Statement]:
        """Yield the statements, with those of each `opaque` block that declares nothing."""
        for statement in map(self._unwrapped, block.statements):
            inner = (
                statement.body.statements if isinstance(statement, statements.OpaqueBlock) else ()
            )
            if inner and not any(isinstance(each, statements.Declare) for each in inner):
                yield from self._flattened(Block(inner))
            else:
                yield statement

    def _unwrapped(self, statement: Statement) -> Statement:
        while isinstance(statement, statements.Attributed) or (
            isinstance(statement, statements.Labelled) and statement.label not in self.jump_labels
        ):
            statement = statement.statement
        return statement

    def _erase(self, statement: Statement, scope: Locals) -> Statement | None:
        match statement:
            case statements.Assertion() if not _is_expectation(statement):
                return None
            case statements.Calc() | statements.Command("reveal" | "hide"):
                return None
            case statements.Declare(ghost=True, operator=None | ":=" | ":|", values=values):
                return statement if self._has_effect(values) else None
            case statements.CallStatement(nodes.Call(callee)) if self._is_ghost(callee, scope):
                return None
            case statements.Assign():
                return self._erase_assignment(statement, scope)
            case statements.Labelled(label, inner):
                return statements.Labelled(label, self._erase(inner, scope) or Block())
            case statements.OpaqueBlock(body=body):
                return self._erase(body, scope)
            case Block():
                block = cast(Block, self.inside(statement, scope))
                return block if block.statements else None
        if isinstance(statement, _COMPOUND):
            return self._erase_compound(statement, scope)
        return statement

    def _erase_compound(self, statement: Statement, scope: Locals) -> Statement | None:
        endless: tuple[nodes.ClauseNode, ...] = ()
        if isinstance(statement, statements.If) and statement.otherwise:
            otherwise = self._erase(statement.otherwise, scope)
            then = self.inside(statement.then, scope)
            erased: Node = statements.If(statement.guard, cast(Block, then), otherwise)
            return cast(Statement, erased) if otherwise or then != Block() else None
        if isinstance(statement, (*statements.LOOPS, statements.Forall)):
            endless = tuple(c for c in statement.clauses if nodes.Wildcard() in c.expressions)
            statement = replace(statement, clauses=endless)
        erased = self.inside(statement, scope)
        blocks = (part for child in children(erased) for part in walk(child))
        does_something = any(isinstance(part, Block) and part.statements for part in blocks)
        return cast(Statement, erased) if does_something or endless else None

    def _erase_assignment(self, statement: statements.Assign, scope: Locals) -> Statement | None:
        if statement.operator == ":-" or self._has_effect(statement.values):
            return statement
        compiled = [not self._is_ghost(target, scope) for target in statement.targets]
        if not any(compiled):
            return None
        if statement.operator != ":=" or len(statement.values) != len(compiled):
            return statement
        pairs = zip(statement.targets, statement.values, compiled, strict=True)
        targets, values = zip(*((t, v) for t, v, is_kept in pairs if is_kept), strict=True)
        return statements.Assign(targets, ":=", values)

    def _has_effect(self, values: Sequence[Expression]) -> bool:
        """Return whether a value runs a method or a constructor, as it does even for a ghost."""
        return any(
            isinstance(value, nodes.New)
            or (isinstance(value, nodes.Call) and last_name(value.callee) in self.methods)
            for value in values
        )

    def _is_ghost(self, place: Expression, scope: Locals) -> bool:
        name = last_name(place)
        if isinstance(place, nodes.Name) and name in scope:
            return scope[name]
        return self.ghost_names.get(name, False)


def _first_difference(before: Sequence[Node], after: Sequence[Node]) -> str:
    old, new = (
        [line.strip() for part in side for line in show(part).splitlines()]
        for side in (before, after)
    )
    for tag, old_start, old_end, new_start, new_end in SequenceMatcher(
        None, old, new
    ).get_opcodes():
        removed = quoted(" ".join(old[old_start:old_end]))
        added = quoted(" ".join(new[new_start:new_end]))
        if tag == "replace":
            return f"changes {removed} to {added}"
        if tag == "delete":
            return f"removes {removed}"
        if tag == "insert":
            return f"adds {added} (a variable that serves only the proof must be a `ghost var`)"
    return "changes what executes"
