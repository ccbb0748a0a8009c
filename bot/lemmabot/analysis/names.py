"""What the names of a program refer to. Each declaration is resolved when it is first asked for."""

from lemmabot.analysis.lookup import Lookup, Referent
from lemmabot.analysis.resolver import Resolution, Resolver
from lemmabot.analysis.symbols import Symbol, SymbolTable
from lemmabot.cancellation import checkpoint
from lemmabot.dafny.project.spelling import FAILURE_MEMBERS
from lemmabot.dafny.source.declarations import Declaration
from lemmabot.dafny.source.lexer import TokenKind
from lemmabot.dafny.syntax.parser import ParseError, parse_declaration


class Names:
    def __init__(self, table: SymbolTable) -> None:
        self.table, self.lookup = table, Lookup(table)
        self.types = self.lookup.types
        self._resolutions: dict[tuple[Declaration, Symbol], Resolution] = {}

    def resolution(self, text: Declaration, place: Symbol) -> Resolution:
        """Resolve the text of a declaration as a part of `place`, which may refine it."""
        checkpoint()
        if (found := self._resolutions.get((text, place))) is None:
            try:
                found = Resolver(self.lookup, place).declaration(parse_declaration(text))
            except ParseError:
                words = (token for token in text.own_tokens if token.kind is TokenKind.NAME)
                guesses = {word.start: self.lookup.guess(word.text, place) for word in words}
                found = Resolution(guesses, is_readable=False)
                if any(token.text == ":-" for token in text.own_tokens):
                    found.implicit += [
                        (text.span.start, self.lookup.guess(name, place))
                        for name in FAILURE_MEMBERS
                    ]
            self._resolutions[text, place] = found
        return found

    def uses(self, text: Declaration, place: Symbol) -> list[tuple[int, Symbol]]:
        """Return each symbol that the text may refer to, in order, each after its offset."""
        named = self.resolution(text, place).in_order()
        return [(offset, symbol) for offset, referent in named for symbol in referent.symbols]

    def dotted(self, path: str, place: Symbol, *, is_qualifier: bool = False) -> Referent:
        """Look up a name, perhaps dotted, that starts with no variable."""
        outer, _, name = path.rpartition(".")
        if not outer:
            return self.lookup.bare(name, place, is_qualifier=is_qualifier)
        qualifier = self.dotted(outer, place, is_qualifier=True)
        return self.lookup.qualified(qualifier, name, place, is_qualifier=is_qualifier)
