"""An acceptance is recorded on GitHub alone, holds while the meaning does, and cannot be forged."""

import re

from lemmabot.cache import MemoryCache
from lemmabot.config import Config
from lemmabot.pipeline import Engine, check_proofs
from lemmabot.tree import FileSelection
from tests.stories import cast
from tests.stories.steps import ask, id_to_accept, opened, verdicts
from tests.support.dafny import write_tree


def accept(hub, pull, reason="Checked against the hardware manual."):
    return ask(hub, pull, f"/lemmabot accept {id_to_accept(pull)} {reason}")


def proofs_after_re_run(hub, pull):
    hub.repo.rerun(pull.check("proofs"))
    hub.settle()
    return pull.check("proofs").conclusion


def test_one_comment_accepts_several_findings(hub):
    pull = opened(hub, {"a.dfy": cast.ASSUMED, "b.dfy": cast.ASSUMED.replace("100", "10")})
    ids = dict.fromkeys(re.findall(r"/lemmabot accept (\w+)", pull.report.body))

    assert ask(hub, pull, f"/lemmabot accept {' '.join(ids)} By the manual.").count("Accepted") == 2
    assert verdicts(pull) == ("success", "success")


def test_an_acceptance_survives_a_rebase_and_a_lost_database_but_not_a_new_meaning(hub):
    pull = opened(hub, {"trusted.dfy": cast.ASSUMED})
    assert verdicts(pull) == ("action_required", "success")

    assert "Accepted" in accept(hub, pull)

    assert verdicts(pull) == ("success", "success")
    assert f"accepted by `{hub.maintainer}`" in pull.report.body
    assert "Checked against the hardware manual." in pull.report.body

    hub.restart(lose_database=True)
    hub.repo.commit({"README.md": "The base moves on.\n"})
    pull.rebase()
    hub.settle()

    assert verdicts(pull) == ("success", "success")

    pull.push({"trusted.dfy": cast.ASSUMED.replace("100", "10")})
    hub.settle()

    assert pull.check("proofs").conclusion == "action_required"


def test_an_accepted_dispute_passes_and_its_thread_is_resolved(hub):
    pull = opened(hub, {"tally.dfy": cast.WEAK_CLAIM})

    accept(hub, pull)

    assert verdicts(pull) == ("success", "success")
    assert [thread.resolved for thread in pull.threads] == [True]


async def test_a_failed_proof_cannot_be_accepted(hub, verifier, tmp_path):
    pull = opened(hub, {"a.dfy": cast.BROKEN})
    # The report offers no ID for it, but the command line's JSON has one.
    scope = FileSelection(write_tree(tmp_path, {"a.dfy": cast.BROKEN}), ("a.dfy",))
    (failure,) = (await check_proofs(Engine(Config(), verifier, MemoryCache()), scope)).findings

    assert "cannot be accepted" in ask(hub, pull, f"/lemmabot accept {failure.id} Trust me.")
    assert pull.check("proofs").conclusion == "failure"


def test_someone_without_write_permission_cannot_accept_by_command_or_by_copying(hub):
    pull = opened(hub, {"trusted.dfy": cast.ASSUMED})
    command = f"/lemmabot accept {id_to_accept(pull)} Trust me."
    assert "write permission" in ask(hub, pull, command, by=hub.stranger)
    assert proofs_after_re_run(hub, pull) == "action_required"

    receipt = accept(hub, pull)
    pull.delete(pull.replies[-1])
    pull.comment(receipt, by=hub.stranger)

    assert proofs_after_re_run(hub, pull) == "action_required"


def test_editing_the_bot_s_comments_grants_nothing_and_rewrites_nobody_s_reason(hub):
    elsewhere = opened(hub, {"trusted.dfy": cast.ASSUMED})
    receipt = accept(hub, elsewhere, "Only here.")
    pull = opened(hub, {"trusted.dfy": cast.ASSUMED, **cast.PROSE})
    ask(hub, pull, "/lemmabot help")

    pull.edit(pull.replies[0], receipt)
    assert proofs_after_re_run(hub, pull) == "action_required"

    (genuine,) = elsewhere.replies
    elsewhere.edit(genuine, receipt.replace(f"@{hub.maintainer}", f"@{hub.author}"))
    assert proofs_after_re_run(hub, elsewhere) == "success"
    assert f"accepted by `{hub.maintainer}`" in elsewhere.report.body

    elsewhere.edit(genuine, re.sub(r"(receipt \w{60})\w", r"\1-", receipt))
    assert proofs_after_re_run(hub, elsewhere) == "action_required"
