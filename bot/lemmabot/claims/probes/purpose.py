"""Tell from a requirement's words whether it asks for one result.

Only a sentence that says what the operation does can. One that states a property of the result, or
speaks of some cases alone, cannot, and neither can one in another language.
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
_NOT_AN_ACTION = re.compile(
    r"""^(?:(?:the|an?|all|any|each|every|no|none|if|when\w*|for|after|before|in|on|with\w*
        |only|its|there|never|does|do|is|are|has|can\w*|may|\w+ing
        |(?:ensure|guarantee|keep|preserve|maintain|leave|require|terminate|restore)s?
        |(?:pick|choose|select|shuffle|partition|rearrange|permute|split|share|distribute)s?
        |(?:estimate|approximate|bound|allocate|generate)s?)\b
      | \S+\s(?:is|are|has|have|never|must|shall|should|can\w*|may|do(?:es)?|of
        |stays?|remains?)\b)""",
    _FLAGS,
)
_BY_SOME_AMOUNT = re.compile(
    r"^(?:increase|decrease|raise|lower|reduce|grow|shrink|advance)s?\b(?!.*\b(?:by|to)\b)", _FLAGS
)
_FREE_CHOICE = re.compile(
    r"""\b(?:(?:any|some|no\sparticular|either|arbitrary)\sorder | order\b.*\b(?:matter|irrelevant)
      | ties? | unspecified | arbitrar\w+ | non-?determin\w+ | random\w* | approximat\w+ | roughly
      | may | might | within | (?:upper|lower)\sbound | either\sone | (?:any|either)\s(?:one\s)?will
    )\b""",
    _FLAGS,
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
    if _NOT_AN_ACTION.search(sentence) or _BY_SOME_AMOUNT.search(sentence):
        return False
    wanted = sentence.partition(" ")[2]
    if _FREE_CHOICE.search(sentence) or not sentence.isascii() or wanted.startswith("the same"):
        return False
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


def breaks_ties(requirement: str) -> bool:
    return _FIRST_OR_LAST.search(requirement) is not None


def asks_for_an_order(requirement: str) -> bool:
    return _ORDERED.search(requirement) is not None
