"""Things that people do, and look at, in many stories."""

import re
import subprocess


def opened(hub, files, **options):
    hub.settle()  # or else an earlier push to the base may be taken to have moved it
    pull = hub.open_pull_request(files, **options)
    hub.settle()
    return pull


def ask(hub, pull, command, **options):
    """Give a command, and return its one answer."""
    earlier = len(pull.replies)
    comment = pull.comment(command, **options)
    hub.settle()
    assert comment.reactions == ["eyes"]
    (answer,) = pull.replies[earlier:]
    return answer.body


def opening_event(deliveries):
    return next(each for each in deliveries if each.payload.get("action") == "opened")


def verdicts(subject):
    return subject.check("proofs").conclusion, subject.check("claims").conclusion


def side_branch(pull):
    return f"lemmabot/pr-{pull.number}"


def id_to_accept(pull):
    return re.search(r"/lemmabot accept (\w+)", pull.report.body)[1]


def with_patch_applied(pull, path, folder):
    """The file, after a person has copied the report's patch and given it to git."""
    block = re.search(r"^(`{3,})diff\n(.*?\n)\1$", pull.report.body, re.DOTALL | re.MULTILINE)
    (folder / path).write_bytes(pull.read(path))
    copied = block[2].replace("\r", "")  # a browser does not keep these
    subprocess.run(["git", "apply"], input=copied.encode(), cwd=folder, check=True)
    return (folder / path).read_bytes()
