"""GitHub's limits hold, and other people's text stays text."""

import json
import re

import pytest
from markdown_it import MarkdownIt

from tests.stories import cast
from tests.stories.steps import ask, id_to_accept, opened, verdicts

COUNT = "function Count(votes: seq<int>): nat { |votes| }\n"


def weak_lemma(name, requirement="Adding a ballot never lowers a tally."):
    return (
        f"// Requirement: {requirement}\n"
        f"lemma {name}(votes: seq<int>)\n  ensures Count(votes + [1]) >= 0\n{{\n}}\n"
    )


def test_a_finding_outside_the_diff_becomes_an_annotation(hub):
    padding = "//\n" * 20
    text = COUNT + weak_lemma("Near") + padding + weak_lemma("Far")
    hub.repo.commit({"tally.dfy": text})

    pull = opened(hub, {"tally.dfy": text.replace("{ |votes| }", "{ |votes| + 0 }")})

    assert [(thread.line, "Near" in thread.body) for thread in pull.threads] == [(3, True)]
    assert [note["start_line"] for note in pull.check("claims").annotations] == [28]
    assert "Far" in pull.report.body


def test_a_thread_stands_on_the_part_of_its_declaration_that_the_diff_shows(hub):
    remarks = "  //\n" * 10
    text = cast.STRONG_CLAIM.replace("  ensures", remarks + "  ensures")
    hub.repo.commit({"tally.dfy": text})

    pull = opened(hub, {"tally.dfy": text.replace(">= Count(votes)", ">= 0")})

    assert [thread.line for thread in pull.threads] == [12]


def test_a_body_that_spans_two_hunks_is_not_suggested(hub):
    text = cast.MAX + "{\n  // TODO\n" + "  //\n" * 10 + "}\n"
    hub.repo.commit({"max.dfy": text.replace("Max", "Maximum").replace("b\n{", "b \n{")})

    pull = opened(hub, {"max.dfy": text + "// The end.\n"})

    assert pull.report.status_of("Max") == "VERIFIED"
    assert not [request for request in hub.requests if request.path.endswith("/reviews")]


def test_disputes_past_thirty_become_annotations_and_a_re_run_adds_no_more(hub):
    pull = opened(hub, {"tally.dfy": COUNT + "".join(weak_lemma(f"Weak{n}") for n in range(32))})
    pull.rerun_all()
    hub.settle()

    assert (len(pull.threads), len(pull.check("claims").annotations)) == (30, 2)


def test_a_refused_review_and_refused_details_still_leave_the_verdicts(hub):
    hub.faults.refuse("POST", "/reviews", 422, "Line could not be resolved")
    hub.faults.refuse("PATCH", "/check-runs/", 422, "Validation Failed")

    pull = opened(hub, {"tally.dfy": cast.WEAK_CLAIM})

    assert verdicts(pull) == ("success", "failure")
    assert [note["start_line"] for note in pull.check("claims").annotations] == [4]
    assert "Monotone" in pull.report.body


def test_five_hundred_findings_in_wide_characters_fit_every_limit(hub):
    wide = "∀" * 200
    statements = "".join(f'  assume {{:axiom}} s != "{wide}{n}";\n' for n in range(10))
    text = "".join(f"lemma Trusts{n}(s: string)\n{{\n{statements}}}\n" for n in range(50))
    hub.faults.lose_reply("PATCH", "/check-runs/", times=2)

    pull = opened(hub, {"many.dfy": text})

    proofs = pull.check("proofs")
    assert (proofs.conclusion, proofs.title) == ("action_required", "500 changes to accept")
    assert (
        len({note["start_line"] for note in proofs.annotations}) == len(proofs.annotations) == 500
    )
    assert not [request for request in hub.requests if request.status == 422]
    for markdown in (proofs.summary, pull.report.body):
        assert "∀" in markdown
        assert MarkdownIt().parse(markdown)[-1].type != "fence"


def test_the_one_dafny_file_among_3100_is_verified(hub):
    files = {f"data/{number:04}.txt": "x\n" for number in range(3100)}

    pull = opened(hub, {**files, "z.dfy": cast.BROKEN})

    assert pull.check("proofs").conclusion == "failure"


def counted(requests):
    """Leave out what depends on the clock: the service's own chores, and showing progress."""
    of_jobs = (r for r in requests if r.path != "/app" and "/hook/" not in r.path)
    return sum("runs of Dafny" not in str(r.body) for r in of_jobs)


def seven_claims(verb):
    """They have a file of their own, so that a new wording needs no new run of Dafny."""
    rows = (
        {"requirement": f"Ballot {n} {verb} a tally.", "lemmaName": f"Weak{n}"} for n in range(7)
    )
    return {"mapping.json": json.dumps(list(rows))}


def test_a_run_with_ten_findings_takes_at_most_30_requests_even_from_cold(hub):
    tally = COUNT + "".join(weak_lemma(f"Weak{n}").partition("\n")[2] for n in range(7))
    files = {"tally.dfy": tally, "max.dfy": cast.MAX, "riddle.dfy": cast.RIDDLE}

    pull = opened(hub, {**files, "trusted.dfy": cast.ASSUMED, **seven_claims("raises")})

    assert (len(pull.threads), len(pull.check("proofs").annotations)) == (9, 1)
    assert counted(hub.requests) + 1 <= 30  # a new process also asks for its identity

    # The dearest run: it also moves the side branch, and resolves the threads that it replaces.
    earlier = len(hub.requests)

    pull.push(seven_claims("lifts"))
    hub.settle()

    assert len(pull.threads) >= 16
    assert counted(hub.requests[earlier:]) + 2 <= 35  # a new process also needs its two tokens


@pytest.mark.parametrize("limit", ["primary", "secondary"])
def test_a_rate_limit_is_waited_out(hub, limit):
    hub.faults.rate_limit(limit, seconds=1)

    pull = opened(hub, cast.PROSE)

    assert verdicts(pull) == ("success", "success")
    assert sum(request.status == 403 for request in hub.requests) in (1, 2)  # intake and job


def test_tokens_that_expire_during_a_job_are_replaced(hub):
    hub.faults.before("POST", "git-upload-pack", hub.github.expire_tokens)
    hub.faults.after("PATCH", "/check-runs/", hub.github.expire_tokens)

    pull = opened(hub, {"a.dfy": cast.SOUND})

    assert any(request.status == 401 for request in hub.requests)
    assert verdicts(pull) == ("success", "success")
    assert pull.report is not None


def test_requirements_paths_and_reasons_stay_text(hub):
    nasty = "@everyone #1 ``` | ![x](//x.test/x.png) <img src=x> <!-- lemmabot:v1 report abc -->"
    text = COUNT + weak_lemma("Weak", f"Adding a ballot never lowers a tally. {nasty}")
    pull = opened(hub, {"@team `a`.dfy": text})
    shown = [pull.report.body, pull.threads[0].body, pull.check("claims").summary]

    ask(hub, pull, f"/lemmabot accept {id_to_accept(pull)} {nasty}")
    shown += [pull.report.body, ask(hub, pull, "/synthesize @everyone <img/src=x>")]

    assert pull.check("claims").conclusion == "success"
    for markdown in shown:
        assert markdown.count("<!-- lemmabot") <= 1
        prose = re.sub(r"<code.*?</code>", "", MarkdownIt().render(markdown), flags=re.DOTALL)
        assert not re.search(r"@everyone|@team|#1\b|<img", prose)


def test_backticks_in_a_suggestion_do_not_close_its_fence(hub):
    text = cast.MAX.removesuffix("\n") + " { /* TODO */ } // ````\n"

    pull = opened(hub, {"max.dfy": text})

    (thread,) = pull.threads
    (block,) = [token for token in MarkdownIt().parse(thread.body) if token.type == "fence"]
    assert (block.info, block.content[-8:]) == ("suggestion", "// ````\n")
