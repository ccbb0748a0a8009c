"""The features that generated projects are made of, each with the edits that bear on it.

A feature builds on a function of any earlier feature, through whatever imports lie between, and
offers a function or a client of its own to later ones. Proofs state exact values, so an edit
anywhere along such a chain can break them.
"""

from collections.abc import Callable
from dataclasses import dataclass

from benchmarks.oracle.draft import Draft, Scope, Term

# Most make Dafny declare something for the whole program, which other queries might then show.
_HARMLESS = (
    *("assert x + 0 == x;", "var f := (a: int, b: real) => a;", "var t := (x, x, true);"),
    *("var s := set y | y in {x};", "var b: bv7 := 1;", "var a: array3?<int> := null;"),
)


@dataclass(frozen=True)
class Site:
    """Where a feature is written, and what it builds on."""

    draft: Draft
    scope: Scope
    value: str
    """An expression in `x`, which equals `x + offset`."""
    offset: int

    def offer(self, stem: str, body: str, step: int, clauses: str = "", rest: str = "") -> Term:
        """Declare a function for later features, which adds `step` to this site's value."""
        d, name = self.draft, self.draft.fresh(stem)
        mark = d.edit("opacity", "", "{:opaque} ", "{:fuel 0, 0} ") if d.chance(0.4) else ""
        self.scope.add(f"function {mark}{name}(x: int): (r: int){clauses} {{ {body} }}{rest}")
        d.terms.append(term := Term(name, self.scope, self.offset + step))
        return term

    def client(self, write: Callable[[Scope], None]) -> None:
        self.draft.unused.append((self.scope, write))


def site(d: Draft, scope: Scope) -> Site:
    visible = [term for term in d.terms if scope.can_see(term.scope)]
    if not visible:
        return Site(d, scope, "x", 0)
    term = d.random.choice(visible[-3:])
    return Site(d, scope, f"{d.spell(scope, term.name, term.scope)}(x)", term.offset)


def proof(d: Draft, scope: Scope, needed: str = "") -> str:
    """Return the body of a lemma that needs only these statements."""
    edits = [f"{needed} {d.random.choice(_HARMLESS)}", f"{needed} assert x > 0;", "// TODO\n"]
    visible = (term for term in d.fuelled if scope.can_see(term.scope))
    edits += (f"assert {{:fuel {d.spell(scope, t.name, t.scope)}, 2, 3}} true;" for t in visible)
    first = needed or d.random.choice(["", "", "// TODO\n", "assert x <= x;"])
    return f"{{ {d.edit('proof', first, *(each for each in edits if each != first))} }}"


def claim(s: Site) -> None:
    """State the exact value, in some kind of declaration. One claim in six is an old failure."""
    d, name = s.draft, s.draft.fresh("Claim")
    offset = d.edit("old failure", s.offset + 1, s.offset + 2) if d.chance(1 / 6) else s.offset
    fact = f"{s.value} == x + {offset}"
    shape = d.random.choice(["lemma"] * 4 + ["method", "function", "type", "member", "iterator"])
    if shape == "lemma":
        s.scope.add(f"lemma {name}(x: int) ensures {fact} {proof(d, s.scope)}")
    elif shape == "type":
        s.scope.add(f"type {name} = x: int | {fact} ghost witness 0")
    elif shape == "function":
        s.scope.add(f"function {name}(x: int): int {{ assert {fact}; x }}")
    elif shape == "member":
        s.scope.add(f"class {name} {{ constructor (x: int) ensures {fact} {{ }} }}")
    else:
        s.scope.add(f"{shape} {name}(x: int) {{ assert {fact}; }}")
    new = f"lemma {name}New(x: int) ensures {s.value} == x + {s.offset + 1} {{ }}"
    s.scope.add(d.edit("new declaration", "", new) if d.chance(0.3) else "")


def constant(s: Site) -> None:
    d, name = s.draft, s.draft.fresh("Step")
    s.scope.add(f"const {name}: int := {d.edit('constant', 2, 3, '1 + 1')}")
    s.offer("Add", f"{s.value} + {name}", 2, d.edit("contract", "", " requires x >= 0"))


def default_argument(s: Site) -> None:
    d, name = s.draft, s.draft.fresh("Shift")
    s.scope.add(f"function {name}(x: int, n: int := {d.edit('default', 1, 2)}): int {{ x + n }}")
    s.offer("Shifted", f"{name}({s.value})", 1)


def datatype(s: Site) -> None:
    d, name = s.draft, s.draft.fresh("Box")
    small = f"{name}Size"
    s.scope.add(f"type {small} = n: int | 0 <= n < {d.edit('type', 10, 3, 20)}")
    more = d.edit("type", "", f" | Torn{name}")
    s.scope.add(f"datatype {name} = Full{name}(size: {small}) | Empty{name}{more}")

    def client(scope: Scope) -> None:
        box, full = (d.spell(scope, each, s.scope) for each in (name, f"Full{name}"))
        cases = f"b.Empty{name}? || (b.Full{name}? && b.size < 10)"
        scope.add(f"lemma {d.fresh('Cases')}(x: int, b: {box}) ensures {cases} {proof(d, scope)}")
        scope.add(f"function {d.fresh('Five')}(): {box} {{ {full}(5) }}")

    s.client(client)


def opaque_with_lemma(s: Site) -> None:
    """The lemma may come to mention its own user, which then fails to terminate."""
    d = s.draft
    hidden, lemma = d.fresh("Hidden"), d.fresh("About")
    s.scope.add(f"function {{:opaque}} {hidden}(x: int): int {{ {s.value} + 1 }}")
    clauses = f" ensures r == x + {s.offset + 1} decreases 0"
    user = s.offer("Shown", f"{lemma}(x); {hidden}(x)", 1, clauses)
    reveal = f"reveal {hidden}();"
    body = d.edit("cycle", proof(d, s.scope, reveal), f"{{ {reveal} var _ := {user.name}(x); }}")
    promise = f"{hidden}(x) {d.edit('contract', '==', '>=')} x + {s.offset + 1}"
    s.scope.add(f"lemma {lemma}(x: int) ensures {promise} decreases 1 {body}")


def recursion(s: Site) -> None:
    d, name = s.draft, s.draft.fresh("Count")
    fuel = d.edit("fuel", "{:fuel 5, 6} ", "", "{:fuel 2, 3} ")
    body = f"if n == 0 then {s.value} else {name}(n - 1, x) + 1"
    s.scope.add(f"function {fuel}{name}(n: nat, x: int): int {{ {body} }}")
    s.offer("Thrice", f"{name}(3, x)", 3)


def comprehension(s: Site) -> None:
    """Two comprehensions stop being the same once any lemma gives their predicate fuel."""
    d, small = s.draft, s.draft.fresh("Small")
    members = f"set x | x in s && {small}(x)"
    s.scope.add(
        f"{d.ghost}predicate {small}(x: int) {{ {s.value} < 10 }}",
        f"{d.ghost}function {small}s(s: set<int>): set<int> {{ {members} }}",
        f"lemma {small}Count(s: set<int>) ensures |{small}s(s)| == |{members}| {{ }}",
    )
    d.fuelled.append(Term(small, s.scope, 0))
    s.scope.add(f"lemma {small}Aside(x: int) ensures x - x == 0 {proof(d, s.scope)}")


def by_method(s: Site) -> None:
    d, helper = s.draft, s.draft.fresh("Compute")
    call = f" by method {{ r := {helper}(x); }}"
    term = s.offer("Fast", f"{s.value} + 1", 1, rest=call)
    body = d.edit("by method", f"{s.value} + 1", f"{term.name}(x)", f"1 + {s.value}")
    promise = f"r {d.edit('contract', '==', '>=')} x + {term.offset}"
    s.scope.add(f"method {helper}(x: int) returns (r: int) ensures {promise} {{ r := {body}; }}")


def trait(s: Site) -> None:
    d, name = s.draft, s.draft.fresh("Job")
    mark = d.edit("trait", "{:termination false} ", "") if s.scope.name else ""
    least = d.edit("trait", s.offset, s.offset + 1, s.offset - 1)
    s.scope.add(
        f"trait {mark}{name} {{",
        f"  method Run(x: nat) returns (r: int) ensures r >= x + {least} decreases x",
        f"  method Reset(){d.edit('trait', ' { }', '')}",
        f"  {d.edit('trait', '', 'function Cost(): nat', 'var size: int')}",
        "}",
        f"method Start{name}(job: {name}, x: nat) decreases x",
        f"{{ var r := job.Run(x); assert r >= x + {s.offset}; }}",
    )

    def client(scope: Scope) -> None:
        parent, start = (d.spell(scope, each, s.scope) for each in (name, f"Start{name}"))

        def implementation(first: str) -> str:
            return (
                f"class {d.fresh('Worker')} extends {parent} {{ var size: nat method Run(x: nat) "
                f"returns (r: int) ensures r == x + {s.offset} decreases x "
                f"{{ {first}r := x + {s.offset}; }} }}"
            )

        again = f"if x > 0 {{ {start}(this, x - 1); }} "
        scope.add(implementation(d.edit("cycle", "", again)))
        if d.is_project and not scope.name:
            path = f"src/{d.fresh('added')}.dfy"
            d.texts[path] = d.edit("new file", "", implementation(again))

    s.client(client)


def mutable_class(s: Site) -> None:
    d, name = s.draft, s.draft.fresh("Cell")
    frame = d.edit("class", "this`n", "this")
    # Another module cannot allocate a class that has no constructor.
    unnamed = "constructor () { }" if s.scope.name else ""
    s.scope.add(
        f"class {name} {{",
        "  var n: int var m: int",
        f"  {d.edit('class', unnamed, 'constructor Zero() { n := 0; }')}",
        f"  method Set(x: int) modifies {frame} ensures n == x + {s.offset}",
        f"  {{ n := x + {s.offset}; }}",
        "}",
    )

    def client(scope: Scope) -> None:
        allocation = d.spell(scope, name, s.scope) + "()" * bool(unnamed)
        made = f"var c := new {allocation}; c.m := 1; c.Set(0);"
        scope.add(f"method {d.fresh('Use')}() {{ {made} assert c.m + c.n == {s.offset + 1}; }}")

    s.client(client)


def autocontracts(s: Site) -> None:
    d, name = s.draft, s.draft.fresh("Counter")
    valid = f"n >= {d.edit('autocontracts', 0, -1, 1)}"
    s.scope.add(
        f"class {d.edit('autocontracts', '{:autocontracts} ', '')}{name} {{",
        "  var n: int var hits: int",
        f"  {d.ghost}predicate Valid() {{ {valid} }}",
        "  constructor () { n := 0; hits := 0; }",
        "  method Get() returns (r: int) ensures r == n",
        f"  {{ {d.edit('autocontracts', '', 'hits := hits + 1; ')}r := n; }}",
        "}",
    )

    def client(scope: Scope) -> None:
        header = f"method {d.fresh('Twice')}(c: {d.spell(scope, name, s.scope)}) requires c.Valid()"
        scope.add(f"{header} {{ var a := c.Get(); var b := c.Get(); assert a == b >= 0; }}")

    s.client(client)


def _modules_before(s: Site, *lines: str) -> None:
    """Write whole modules into the site's file, or into an earlier one."""
    d = s.draft
    home = Scope("", d.random.choice(list(d.includes)[-2:]), lines=list(lines))
    d.scopes.insert(0, home)
    d.needs(s.scope, home)


def refinement(s: Site) -> None:
    d = s.draft
    parent, child = d.fresh("Spec"), d.fresh("Impl")
    _modules_before(
        s,
        f"abstract module {parent} {{",
        f"  function Next(x: int): int ensures Next(x) > x + {d.edit('refinement', 0, 2, -1)}",
        f"  method Pick(x: nat) returns (r: int) {{ r := x + {d.edit('refinement', 1, 0, 2)}; }}",
        f"  lemma Grows(x: int) ensures Next(Next(x)) > x{d.edit('refinement', ' { }', '')}",
        f"  lemma Above(x: int) returns (y: int) {{ y := x + {d.edit('proof', 1, 0, 2)}; }}",
        "}",
    )
    body = d.edit("refinement", "x + 2", "x + 1", "x")
    refining = Scope(child, s.scope.file, d.edit("refinement", f" refines {parent}", ""))
    refining.add(
        f"function Next(x: int): int {{ {body} }}",
        f"method Pick(x: nat) returns (r: int) ensures r > {d.edit('refinement', 0, 1)}",
        "lemma Above(x: int) returns (y: int) ensures y > x",
    )
    d.scopes.insert(d.scopes.index(s.scope), refining)
    s.offer("Refined", f"{d.spell(s.scope, 'Next', refining)}({s.value})", 2)


def abstract_import(s: Site) -> None:
    d = s.draft
    sign, writer, reader = d.fresh("Hash"), d.fresh("Writer"), d.fresh("Reader")
    least = d.edit("abstract import", 1, 0)
    same = [d.edit("abstract import", "=", ":") for _ in range(2)]
    _modules_before(
        s,
        f"abstract module {sign} {{ function Of(x: int): int ensures Of(x) >= {least} }}",
        f"abstract module {writer} {{",
        f"  import H {same[0]} {sign}",
        "  function Tag(x: int): int { H.Of(x) }",
        "}",
    )
    lemma = "lemma Agrees(x: int) ensures W.Tag(x) == H.Of(x) > 0 { }"
    text = f"abstract module {reader} {{ import W = {writer} import H {same[1]} {sign} {lemma} }}"
    d.scopes.insert(d.scopes.index(s.scope), Scope("", s.scope.file, lines=[text]))


def twin_modules(s: Site) -> None:
    d = s.draft
    first, second, name = d.fresh("Metric"), d.fresh("Imperial"), d.fresh("Unit")
    lines = [f"function {name}(x: int): int {{ x + {step} }}" for step in (1, 2)]
    home = Scope(first, s.scope.file, lines=lines[:1], twin=second)
    d.scopes[:0] = [home, Scope(second, s.scope.file, lines=lines[1:])]
    s.offer("Measured", f"{d.spell(s.scope, name, home)}({s.value})", 1)


def dotted_module(s: Site) -> None:
    d, parent = s.draft, s.draft.fresh("Geo")
    _modules_before(s, f"module {d.edit('attribute', '{:autoReq} ', '')}{parent} {{ }}")
    child = Scope(f"{parent}.Ratio", s.scope.file)
    child.add(
        f"function Div(a: int, b: int): int requires b {d.edit('contract', '!=', '>')} 0 {{ a }}",
        "function Half(a: int, b: int): int { Div(a, b) / 2 }",
        "lemma Halves() ensures Half(4, -1) == 2 { }",
    )
    d.scopes.insert(d.scopes.index(s.scope), child)


def needs_an_option(s: Site) -> None:
    d, name = s.draft, s.draft.fresh("Plain")
    nonlinear = f"lemma {name}(a: int, b: int) ensures a * (b + 1) == a * b + a {{ }}"
    inductive = (
        f"function {name}(n: nat): nat {{ if n == 0 then 0 else {name}(n - 1) + 1 }}\n"
        f"lemma {name}IsSame(n: nat) ensures {name}(n) == n {{ }}"
    )
    cases = {
        "disable-nonlinear-arithmetic = true": nonlinear,
        "manual-lemma-induction = true": inductive,
    }
    if not d.is_legacy:
        shadowing = f"method {name}(x: int) {{ if x > 0 {{ var x := 1; }} }}"
        cases["enforce-determinism = true"] = f"method {name}() {{ var x: int := *; }}"
        cases["warn-shadowing = true, allow-warnings = false"] = shadowing
    option = d.random.choice(list(cases))
    d.options.append(option)
    s.scope.add(cases[option])


FEATURES = (
    *(constant, datatype, opaque_with_lemma, recursion, comprehension, trait, mutable_class),
    *(autocontracts, refinement, abstract_import, twin_modules, needs_an_option),
)
DAFNY_4_FEATURES = (default_argument, by_method, dotted_module)
