"""Answers for the model stand-in to the questions that claim checking asks.

api.otherwise(judge(weakened=["never lowers"]))
"""

import json


def items_of(request):
    return json.loads(request.tail)["items"]


def question_of(request):
    """informalize, compare, reconsider or restate; None for a request about something else."""
    try:
        item = items_of(request)[0]
    except (ValueError, KeyError):
        return None
    telling = {"difference": "restate", "objection": "reconsider", "reading": "compare"}
    return next((name for key, name in telling.items() if key in item), "informalize")


def judge(weakened=(), overruled=(), restatement=None, otherwise=None):
    """Reads a contract as its own text, and confirms all but the `weakened`.

    A claim is in a list if its requirement or its reading contains one of the list's phrases. The
    stronger model confirms the `overruled`. `otherwise` answers requests that are not about claims.
    """

    def verdict(item, question):
        def is_in(phrases):
            return any(phrase in item["requirement"] + item["reading"] for phrase in phrases)

        if is_in(weakened) and not (question == "reconsider" and is_in(overruled)):
            return {"explanation": "It promises less than is asked.", "verdict": "weakened"}
        return {"explanation": "They say the same.", "verdict": "confirmed"}

    def answer_one(item, question):
        if question == "informalize":
            return {"english": f"It says {' '.join(item['contract'].split())}."}
        if question == "restate":
            return restatement or {"parameters": "", "requires": [], "ensures": ["true"]}
        return verdict(item, question)

    def answer(request):
        question = question_of(request)
        if question is None:
            return otherwise(request) if callable(otherwise) else otherwise
        return {"answers": [{"id": i["id"], **answer_one(i, question)} for i in items_of(request)]}

    return answer
