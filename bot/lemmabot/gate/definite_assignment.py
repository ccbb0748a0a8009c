"""Hold an answer to Dafny 4's rule of definite assignment when the verifier is 2.3.

2.3 lets a body read a variable, or return a result, that it never assigned. So a body of nothing
but ghost code can pass there, and then fail for everyone on Dafny 4.

Most bodies plainly assign first. For the rest, a scratch copy gets a ghost flag for each variable
that starts without a value, and the solver is asked whether it is set at each doubtful place.
"""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from typing import cast

from lemmabot.dafny.project.program import Program
from lemmabot.dafny.run.result import Diagnostic, Severity
from lemmabot.dafny.run.verifier import Verifier
from lemmabot.dafny.source.declarations import Declaration
from lemmabot.dafny.syntax import nodes, statements
from lemmabot.dafny.syntax.nodes import FALSE, TRUE, Name, Node, Statement
from lemmabot.dafny.syntax.parser import parse_block
from lemmabot.dafny.syntax.printer import show
from lemmabot.dafny.syntax.scopes import pattern_variables
from lemmabot.dafny.syntax.statements import Block
from lemmabot.dafny.syntax.walk import children, map_children, walk
from lemmabot.gate.verify import Limits, verify

_FLAG = "'is'assigned"

Flags = frozenset[str]
"""The variables in scope that have a flag."""
Unassigned = frozenset[str]
"""The variables that some path has not assigned. Where no path arrives, that is none."""


async def unassigned_reads(
    verifier: Verifier, program: Program, written: Sequence[Declaration], limits: Limits
) -> tuple[Diagnostic, ...]:
    """Return an error for the first variable that a body may read or return unassigned."""
    for declaration in written:
        if declaration.kind.is_function or declaration.body is None:
            continue
        source = declaration.source
        tracker = _Tracker(frozenset(result.name for result in declaration.results))
        body = tracker.body(parse_block(declaration.tokens_in(declaration.body)))
        if not tracker.doubts:
            continue
        scratch = program.with_source(source.replace(declaration.body, show(body)))
        copy = scratch.find(declaration.qualified_name)
        run = await verify(verifier, scratch, [copy], limits)
        if not run.outcome(copy).holds:
            failed = " ".join(copy.source.line_text(error.line) for error in run.errors_in(copy))
            doubts = [doubt for doubt in tracker.doubts if f" {doubt[0]}{_FLAG}" in failed]
            name, offset = (doubts or tracker.doubts)[0]
            message = f"'{name}' might not have been assigned here, which Dafny 4 refuses"
            return (Diagnostic.at(source, offset, message, Severity.ERROR),)
    return ()


@dataclass
class _Tracker:
    results: frozenset[str]
    doubts: list[tuple[str, int]] = field(default_factory=list)
    at_jumps: Unassigned = frozenset()
    """What was unassigned at any `break` or `continue` so far."""

    def body(self, block: Block) -> Block:
        tracked, unassigned = self._block(block, self.results, self.results)
        last = self._checks(unassigned & self.results, block.end - 1)
        return Block((*_new_flags(self.results), *tracked.statements, *last))

    def _block(self, block: Block, flags: Flags, entry: Unassigned) -> tuple[Block, Unassigned]:
        tracked: list[Statement] = []
        unassigned, local = entry, frozenset[str]()
        for statement in block.statements:
            added, unassigned = self._statement(statement, flags, unassigned)
            tracked += added
            while isinstance(statement, statements.Labelled):
                statement = statement.statement
            if isinstance(statement, statements.Declare):
                names = {variable.name for variable in pattern_variables(statement.patterns)}
                empty = frozenset(() if statement.operator else names)
                flags, unassigned = (flags - names) | empty, (unassigned - names) | empty
                tracked += _new_flags(empty)
                local |= names
        return Block(tuple(tracked)), (unassigned - local) | (entry & local)

    def _statement(
        self, statement: Statement, flags: Flags, unassigned: Unassigned
    ) -> tuple[list[Statement], Unassigned]:
        assigned = _assigned_by(statement)
        checks = self._checks(_read_by(statement) & unassigned, statement.start)
        match statement:
            case statements.Command("return", values):
                missing = frozenset() if values else unassigned & self.results
                return [*checks, *self._checks(missing, statement.start), statement], frozenset()
            case statements.Jump():
                self.at_jumps |= unassigned
                return [statement], frozenset()
            case statements.Assertion(condition=condition) if condition == FALSE:
                return [statement], frozenset()
            case statements.Assign():
                marks = [_set_flag(name) for name in sorted(assigned & flags)]
                return [*checks, statement, *marks], unassigned - assigned
            case statements.Forall() | statements.Calc():
                return [statement], unassigned
        tracked, after = self._compound(statement, flags, unassigned)
        return [*checks, tracked], after

    def _compound(
        self, statement: Statement, flags: Flags, entry: Unassigned
    ) -> tuple[Statement, Unassigned]:
        exits: list[Unassigned] = []

        def branch(node: Node, hidden: frozenset[str] = frozenset()) -> Node:
            if isinstance(node, statements.GuardedCase | statements.StatementCase):
                return map_children(node, lambda child: branch(child, _bound_by(node)))
            if not isinstance(node, Statement):
                return node
            bound = hidden | _bound_by(statement)
            block = node if isinstance(node, Block) else Block((node,))
            tracked, unassigned = self._block(block, flags - bound, entry - bound)
            exits.append(unassigned | (entry & bound))
            return tracked

        match statement:
            case Block():
                return self._block(statement, flags, entry)
            case statements.Labelled(label, inner) if not isinstance(inner, statements.Declare):
                added, after = self._statement(inner, flags, entry)
                return statements.Labelled(label, Block(tuple(added))), after | self._jumped(entry)
            case statements.While(guard) if guard == TRUE:
                outer_jumps, self.at_jumps = self.at_jumps, frozenset()
                tracked = map_children(statement, branch)
                after, self.at_jumps = self._jumped(entry), self.at_jumps | outer_jumps
                return _keeping_flags(tracked, flags), after
            case statements.While() | statements.WhileCase():
                return _keeping_flags(map_children(statement, branch), flags), entry
            case statements.If(otherwise=None):
                return map_children(statement, branch), entry
            case statements.If() | statements.IfCase() | statements.MatchStatement():
                return map_children(statement, branch), frozenset[str]().union(*exits)
        return statement, entry

    def _jumped(self, entry: Unassigned) -> Unassigned:
        return self.at_jumps & entry

    def _checks(self, names: frozenset[str], offset: int) -> list[Statement]:
        self.doubts += [(name, offset) for name in sorted(names)]
        return [statements.Assertion("assert", Name(name + _FLAG)) for name in sorted(names)]


def _assigned_by(statement: Statement) -> frozenset[str]:
    targets = statement.targets if isinstance(statement, statements.Assign) else ()
    return frozenset(target.name for target in targets if isinstance(target, Name))


def _bound_by(node: Node) -> frozenset[str]:
    match node:
        case statements.StatementCase(pattern):
            variables = pattern_variables([pattern])
        case statements.If(nodes.BindingGuard() as guard) | statements.GuardedCase(
            nodes.BindingGuard() as guard
        ):
            variables = list(guard.variables)
        case _:
            variables = []
    return frozenset(variable.name for variable in variables)


def _read_by(node: Node) -> frozenset[str]:
    """What is certain to be read on arrival. Dafny 4 excuses a read behind a false condition."""
    parts: Iterable[Node]
    match node:
        case Name(name):
            return frozenset({name})
        case statements.Assign(operator=":|") | statements.Declare(operator=":|"):
            parts = ()
        case statements.Assign(targets, _, values):
            parts = [*values, *(target for target in targets if not isinstance(target, Name))]
        case statements.Declare(values=values) | statements.Command(values=values):
            parts = values
        case (
            statements.If(first)
            | statements.While(first)
            | statements.MatchStatement(first)
            | statements.CallStatement(first)
            | statements.Assertion(condition=first)
            | nodes.Conditional(first)
            | nodes.Binary("&&" | "||" | "==>", first)
            | nodes.Binary("<==", _, first)
        ):
            parts = [first]
        case _:
            is_plain = not isinstance(node, Statement | nodes.Match | nodes.Let | nodes.Chain)
            parts = children(node) if is_plain and not hasattr(node, "variables") else ()
    return frozenset[str]().union(*map(_read_by, parts))


def _keeping_flags(loop: statements.While | statements.WhileCase, flags: Flags) -> Statement:
    """Give a loop an invariant for each flag that it sets, since a loop unassigns nothing."""
    changed = {name for part in walk(loop) for name in _assigned_by(cast(Statement, part))}
    copies, invariants = [], []
    for name in sorted(flags & changed):
        flag, before = Name(name + _FLAG), f"{name}'before'{loop.start}"
        copies.append(statements.Declare((nodes.Variable(before),), ":=", (flag,), ghost=True))
        invariants.append(nodes.ClauseNode("invariant", (nodes.Binary("==>", Name(before), flag),)))
    return Block((*copies, replace(loop, clauses=(*loop.clauses, *invariants))))


def _new_flags(names: frozenset[str]) -> list[Statement]:
    return [
        statements.Declare((nodes.Variable(name + _FLAG),), ":=", (FALSE,), ghost=True)
        for name in sorted(names)
    ]


def _set_flag(name: str) -> Statement:
    return statements.Assign((Name(name + _FLAG),), ":=", (TRUE,))
