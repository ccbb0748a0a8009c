"""The few things that Dafny 4 and 2.3 spell differently."""

from dataclasses import dataclass

from lemmabot.dafny.source.declarations import Declaration


@dataclass(frozen=True)
class Dialect:
    functions_are_ghost: bool
    """A plain `function` is ghost, and compiled ones say `function method`."""
    is_modern: bool
    """Has `for`, `expect`, `seq(n, f)` and the rest of Dafny 4."""

    def is_ghost(self, declaration: Declaration) -> bool:
        modifiers = declaration.modifiers
        if declaration.is_marked_ghost or declaration.is_extreme or "twostate" in modifiers:
            return True
        if not declaration.kind.is_function or "method" in modifiers or declaration.by_method:
            return False
        return self.inside(declaration).functions_are_ghost

    def inside(self, declaration: Declaration) -> "Dialect":
        """Return the dialect around a declaration. A module can switch it with `{:options}`."""
        for outer in declaration.enclosing():
            options = outer.attribute("options")
            switch = options.arguments.lower().replace("-", "") if options else ""
            if self.is_modern and "functionsyntax" in switch:
                return Dialect(switch.partition("functionsyntax")[2][1:2] == "3", is_modern=True)
        return self

    def function_keyword(self, *, ghost: bool) -> str:
        if self.functions_are_ghost:
            return "function" if ghost else "function method"
        return "ghost function" if ghost else "function"

    def unfinished_body(self, declaration: Declaration) -> list[str]:
        """Lines that resolve for any signature, never verify, and stop the program if run."""
        lines = ["assert false;"]
        if declaration.kind.is_function:
            result = declaration.results[0].type if declaration.results else "bool"
            return [*lines, f"var missing: seq<{result}> := []; missing[0]"]
        if self.is_modern and not self.is_ghost(declaration):
            return [*lines, f'expect false, "{declaration.qualified_name} is not implemented";']
        return lines
