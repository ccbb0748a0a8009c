import pytest

from lemmabot.config import CONFIG_PATH, Config, load_config, matches_any
from lemmabot.errors import LemmabotError
from tests.support.dafny import write_tree


def config_of(tmp_path, content):
    return load_config(write_tree(tmp_path, {CONFIG_PATH: content}))


def test_a_repository_needs_no_configuration(tmp_path):
    assert load_config(write_tree(tmp_path, {})) == Config()


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("exclued = []", "unknown key exclued. Did you mean exclude"),
        ("[budget.target]\nussd = 1", "unknown key budget.target.ussd. Did you mean usd"),
        ('[[directory]]\npath = "a"\nverison = "4"', "directory.verison. Did you mean version"),
        ('exclude = "a"', "exclude: Input should be a list"),
        ("[budget.target]\nusd = inf", "budget.target.usd: Input should be a finite number"),
        ("\nexclude = [,", "not valid TOML.*line 1"),
    ],
)
def test_a_mistake_gets_its_file_its_key_and_the_nearest_valid_key(tmp_path, content, message):
    with pytest.raises(LemmabotError, match=rf"lemmabot\.toml.*{message}"):
        config_of(tmp_path, content)


@pytest.mark.parametrize("codec", ["utf-8-sig", "utf-16", "cp1252"])
def test_the_file_reads_the_same_as_windows_saves_it(tmp_path, codec):
    raw = '# réglages\r\nexclude = ["généré"]'.encode(codec)
    assert config_of(tmp_path, raw).exclude == ("généré",)


def test_an_inner_directory_overrides_an_outer_one(tmp_path):
    config = config_of(
        tmp_path,
        """
        dafny = { version = "4.11", options = { resource-limit = 1, unicode-char = false } }
        [[directory]]
        path = "old/hard"
        options = { resource-limit = 3 }
        [[directory]]
        path = "old"
        version = "4.4"
        options = { resource-limit = 2 }
        """,
    )
    inner = config.dafny_for("old/hard/a.dfy")
    assert (inner.version, inner.options) == ("4.4", {"resource-limit": 3, "unicode-char": False})
    assert config.dafny_for("older/a.dfy").version == "4.11"


@pytest.mark.parametrize(
    ("pattern", "matched"),
    [
        ("gen", ["gen/a.dfy", "gen/deep/a.dfy"]),
        ("./gen\\*.dfy", ["gen/a.dfy"]),
        ("*.dfy", ["a.dfy"]),
        ("**/a.dfy", ["a.dfy", "gen/a.dfy", "gen/deep/a.dfy", "general/a.dfy"]),
    ],
)
def test_globs_match_from_the_root(pattern, matched):
    paths = ["a.dfy", "gen/a.dfy", "gen/deep/a.dfy", "general/a.dfy"]
    assert [path for path in paths if matches_any(path, [pattern])] == matched
