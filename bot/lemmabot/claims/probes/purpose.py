"""Tell from a requirement's words whether it asks for one result.

Only a plain sentence that says what the operation does can. Any other is left to a model: one that
states a property of the result, speaks of some cases alone, hedges, or is in another language.
"""

import re

_FLAGS = re.IGNORECASE | re.VERBOSE
_LEAD_IN = re.compile(
    r"""^(?:write\b.*?\b(?:to|that|which)\s
      | given\b[^,]*,\s
      | (?:it|(?:this|the)\s(?:method|function|operation|procedure|routine))\s
      | (?:takes|accepts|receives)\b.*?\band\s
      | (?:must|shall|should|will|always)\s
    )+""",
    _FLAGS,
)
_RESULT_IS = re.compile(
    r"^(?:the\s)?(?:result|output|return\svalue|answer)\s"
    r"(?:equals\s|(?:must|shall)\sequal\s"
    r"|(?:is|(?:must|shall)\sbe)\s(?=the\s|true\s|\w+\s[-+*/]|[`\d]))",
    _FLAGS,
)
# Verbs with one right outcome. Others, such as "reserves" or "compresses", may leave a choice.
_EXACT_ACTION = re.compile(
    r"""^(?:return|give|yield|get|compute|calculate|find|determine|count|measure|report|list
        |tell|say|check|test|decide|look|search|read|extract|collect|keep(?=s?\sonly)|filter
        |add|sum|subtract|multipl(?:y|ie)|divide|double|triple|square|halve|negate|convert
        |increment|decrement|increase|decrease|raise|lower|reduce|advance|clamp|cap|round|scale
        |sort|reverse|rotate|swap|exchange|shift|mirror|flip|invert|transpose|merge|join
        |append|prepend|concatenate|insert|push|pop|remove|delete|drop|strip|trim|take|transfer
        |cop(?:y|ie)|replace|set|reset|clear|fill|store|write|update|deposit|withdraw
        )(?:s|es)?\s(?!(?:is|are|has|have|never|must|shall|should|can\w*|may|of)\b)""",
    _FLAGS,
)
_BY_SOME_AMOUNT = re.compile(
    r"^(?:increase|decrease|raise|lower|reduce|advance)s?\b(?!.*\b(?:by|to)\b)", _FLAGS
)
_FREE_CHOICE = re.compile(
    r"""\b(?:(?:any|some|no\sparticular|either|arbitrary)\sorder | order\b.*\b(?:matter|irrelevant)
      | ties? | unspecified | arbitrar\w+ | non-?determin\w+ | random\w* | approximat\w+ | roughly
      | may | might | within | (?:upper|lower)\sbound | either\sone | (?:any|either)\s(?:one\s)?will
    )\b""",
    _FLAGS,
)
_HEDGE = re.compile(
    r"""\b(?:either | whichever | whatever | possibly | optional\w* | estimat\w+ | toleran\w+
      | up\s(?:to|or\sdown) | down\sor\sup | at\s(?:least|most) | or\s(?:more|less|fewer) | enough
      | nearest | closest | undefined | meaningless | ignored | irrelevant
      | valid\sonly | only\svalid | suitable | acceptable | implementation-\w+
    )\b""",
    _FLAGS,
)
_ROUNDED = re.compile(r"\bround\w*", _FLAGS)
_DIRECTION = re.compile(
    r"\b(?:round\w*\b.*\b(?:up|down|towards?|away)\w*|floor|ceiling|truncat\w+)\b", _FLAGS
)
_SOME_OBJECT = re.compile(
    r"""^(?:an?|any|some|one|either|only|no|not|at|up|more|less|fewer|something|enough|two|three
      | \w+s\s(?:that|which)
      | the\s\w+\sof\s(?:some|any|one\sof|an?\s(?:element|item|entry|member)\s(?:of|in|from)))\b""",
    _FLAGS,
)
_DESCRIBED_COLLECTION = re.compile(
    r"""^an?\s(?:\w+\s){0,2}?(?:(?:copy|version)\b
      | (?:array|sequence|list|string|set|map)\b.*
        \b(?:each|every|all|(?:of|containing|with)\sthe)\b)""",
    _FLAGS,
)
_YES_OR_NO = re.compile(
    r"\b(?:whether|iff|if\sand\sonly\sif|exactly\swhen)\b|^(?:true|if)\b", _FLAGS
)
_CONDITION = re.compile(r"\b(?:if|when(?:ever)?|unless|provided|as\slong\sas)\b", _FLAGS)
_OTHER_CASE = re.compile(r"\b(?:otherwise|else|or)\b", _FLAGS)
_OPEN_OTHER_CASE = re.compile(r"\b(?:or|otherwise)\s(?:returns\s)?(?:an?|any|some)\b", _FLAGS)
_FIRST_OR_LAST = re.compile(
    r"""\b(?:first|last|earliest|latest|(?:left|right)most|stabl[ey]
      | (?:low|high|small|larg)est\s(?:index|position))\b""",
    _FLAGS,
)
_ORDERED = re.compile(
    r"""\b(?:sort\w*|order\w*|revers\w+|rotat\w+|swap\w*|exchang\w+|(?:a|de)scending
      | append\w*|concatenat\w+|shift\w*|cop(?:y|ies))\b""",
    _FLAGS,
)


def asks_for_one_result(requirement: str, name: str) -> bool:
    sentence = re.sub(
        rf"^`?{re.escape(name)}(?:\(.*?\))?`?:?\s(?=\w+s\b|must|shall)", "", requirement
    )
    sentence = _LEAD_IN.sub("", _RESULT_IS.sub("returns ", sentence))
    if not _EXACT_ACTION.search(sentence) or _BY_SOME_AMOUNT.search(sentence):
        return False
    wanted = sentence.partition(" ")[2]
    if _FREE_CHOICE.search(sentence) or not sentence.isascii() or wanted.startswith("the same"):
        return False
    if _YES_OR_NO.match(wanted) or not may_leave_a_choice(sentence):
        return _names_one_result(wanted)
    return False


def _names_one_result(wanted: str) -> bool:
    if _YES_OR_NO.search(wanted):
        return "only if" not in wanted.replace("and only if", "")
    if _SOME_OBJECT.search(wanted) and not _DESCRIBED_COLLECTION.search(wanted):
        return False
    covers_all = not _CONDITION.search(wanted) or _OTHER_CASE.search(wanted)
    return bool(covers_all) and not _OPEN_OTHER_CASE.search(wanted)


def leaves_a_choice(requirement: str) -> bool:
    """Return whether it says in so many words that several results will do."""
    wanted = _LEAD_IN.sub("", requirement).partition(" ")[2]
    return bool(_FREE_CHOICE.search(requirement) or re.match(r"(?:any|some)\b", wanted))


def may_leave_a_choice(requirement: str) -> bool:
    """Return whether it has a word that often leaves room, so that only a reader can tell."""
    is_roughly = _ROUNDED.search(requirement) and not says_how_to_round(requirement)
    return bool(is_roughly or _HEDGE.search(requirement))


def says_how_to_round(requirement: str) -> bool:
    return _DIRECTION.search(requirement) is not None


def breaks_ties(requirement: str) -> bool:
    return _FIRST_OR_LAST.search(requirement) is not None


def asks_for_an_order(requirement: str) -> bool:
    return _ORDERED.search(requirement) is not None
