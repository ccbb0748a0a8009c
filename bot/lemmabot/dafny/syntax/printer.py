"""Write a tree as Dafny text that parses back to an equal tree.

Parentheses appear only where the grammar needs them. Statements are laid out as `dafny format`
wants: lines that end in LF, and two spaces a level. Comments are not part of a tree.
"""

from lemmabot.dafny.syntax.expression_printer import show_inline
from lemmabot.dafny.syntax.nodes import Node, Statement
from lemmabot.dafny.syntax.statement_printer import statement_lines


def show(node: Node) -> str:
    return "\n".join(statement_lines(node)) if isinstance(node, Statement) else show_inline(node)
