import json

import pytest

from lemmabot.cli import main
from tests.support.dafny import write_tree


@pytest.fixture
def run(tmp_path, monkeypatch, capsys, command_cache):
    """Run a command in an empty project folder, and return its exit status and its output."""
    (tmp_path / "project").mkdir()
    monkeypatch.chdir(tmp_path / "project")

    def run(*arguments, files=None):
        write_tree(tmp_path / "project", files or {})
        with pytest.raises(SystemExit) as ending:
            main(list(arguments))
        printed = capsys.readouterr()
        text = printed.out + printed.err
        return ending.value.code, json.loads(printed.out) if "--json" in arguments else text

    return run
