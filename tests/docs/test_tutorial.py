"""Follow the tutorial: save its files, run its commands, and look for the lines that it shows."""

import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

TUTORIAL = Path(__file__).parents[2] / "docs/tutorial.md"
BLOCK = re.compile(r"^```(console|dafny \S+)\n(.*?)^```", re.MULTILINE | re.DOTALL)


@pytest.mark.slow
@pytest.mark.long
def test_each_command_shows_what_the_tutorial_says(tmp_path):
    identity = {"NAME": "author", "EMAIL": "author@example.test"}
    environment = os.environ | {
        "PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}",
        "LEMMABOT_CACHE_DIR": str(tmp_path / "cache"),
        **{
            f"GIT_{who}_{key}": identity[key] for who in ("AUTHOR", "COMMITTER") for key in identity
        },
    }
    folder, output, checked = tmp_path, "", 0
    for kind, text in BLOCK.findall(TUTORIAL.read_text(encoding="utf-8")):
        if kind != "console":
            (folder / kind.split()[1]).write_text(text)
            continue
        for line in text.splitlines():
            if line.startswith("$ cd "):
                folder /= line.removeprefix("$ cd ")
            elif line.startswith("$ "):
                printed = re.search(r"lemmabot accept (\w+)", output)
                command = line[2:].replace(" ID ", f" {printed[1]} " if printed else " ID ")
                done = subprocess.run(
                    command,
                    shell=True,
                    cwd=folder,
                    env=environment,
                    capture_output=True,
                    text=True,
                    check=False,
                )
                output = done.stdout
                may_find_something = command.startswith(("lemmabot check", "lemmabot claimcheck"))
                assert done.returncode <= may_find_something, f"{command}\n{output}{done.stderr}"
            else:
                assert line.strip() in output
                checked += 1
    assert checked > 10
