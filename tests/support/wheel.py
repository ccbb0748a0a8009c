"""lemmabot as a user gets it: built into a wheel, and installed away from the checkout."""

import subprocess
import sys
import venv
from pathlib import Path

import pytest

CHECKOUT = Path(__file__).parents[2]


@pytest.fixture(scope="session")
def wheel(tmp_path_factory):
    folder = tmp_path_factory.mktemp("wheel")
    build = [sys.executable, "-m", "hatchling", "build", "--target", "wheel", "--directory", folder]
    subprocess.run(build, cwd=CHECKOUT, check=True, capture_output=True)
    [built] = folder.glob("*.whl")
    return built


@pytest.fixture(scope="session")
def installed_lemmabot(wheel):
    """The command, in an environment that borrows our dependencies and cannot see the checkout."""
    home = wheel.parent / "environment"
    venv.create(home, symlinks=True)
    install = ["install", "--quiet", "--no-deps", "--no-index", "--no-compile", wheel]
    subprocess.run([sys.executable, "-m", "pip", "--python", home, *install], check=True)
    # The .pth files of a folder that is added this way are not read, so the editable one is not.
    [packages] = home.glob("lib/*/site-packages")
    (packages / "dependencies.pth").write_text(str(Path(pytest.__file__).parents[1]))
    return home / "bin/lemmabot"
