"""How tightly Dafny's infix operators bind, for the parser and the printer alike."""

from enum import IntEnum


class Level(IntEnum):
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
        Level.EQUIVALENCE: "<==>",
        Level.IMPLICATION: "==> <==",
        Level.LOGIC: "&& ||",
        Level.RELATION: "== != < <= > >= in !in !!",
        Level.SHIFT: "<< >>",
        Level.SUM: "+ -",
        Level.PRODUCT: "* / %",
        Level.BITWISE: "& | ^",
        Level.CONVERSION: "as is",
    }.items()
    for operator in operators.split()
}

UNMIXED = frozenset({Level.IMPLICATION, Level.LOGIC, Level.BITWISE})
"""Two different operators of one of these levels need parentheses between them."""
