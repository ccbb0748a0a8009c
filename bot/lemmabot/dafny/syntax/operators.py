"""How tightly Dafny's infix operators bind, for the parser and the printer alike."""

from enum import IntEnum


class Precedence(IntEnum):
    ANY = 0
    EQUIVALENCE = 1
    IMPLICATION = 2
    LOGIC = 3
    RELATION = 4
    SHIFT = 5
    SUM = 6
    PRODUCT = 7
    BITWISE = 8
    CONVERSION = 9
    UNARY = 10
    PRIMARY = 11


LEVELS = {
    operator: level
    for level, operators in {
        Precedence.EQUIVALENCE: "<==>",
        Precedence.IMPLICATION: "==> <==",
        Precedence.LOGIC: "&& ||",
        Precedence.RELATION: "== != < <= > >= in !in !!",
        Precedence.SHIFT: "<< >>",
        Precedence.SUM: "+ -",
        Precedence.PRODUCT: "* / %",
        Precedence.BITWISE: "& | ^",
        Precedence.CONVERSION: "as is",
    }.items()
    for operator in operators.split()
}

UNMIXED = frozenset({Precedence.IMPLICATION, Precedence.LOGIC, Precedence.BITWISE})
"""Two different operators of one of these levels need parentheses between them."""
