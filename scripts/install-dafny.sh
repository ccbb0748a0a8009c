#!/bin/sh
# Make sure that there is a Dafny, by the best route that this machine has.
#
# With --official, first try the official release, unless a Dafny 4 is here already.
set -eu
cd "$(dirname "$0")/.."
. scripts/apt.sh

DAFNY_VERSION=4.11.0
Z3_VERSION=4.12.1.0

# lemmabot looks beside its interpreter for Dafny, and beside Dafny for the solver.
install_with_dotnet() {
  echo "Installing Dafny $DAFNY_VERSION into .tools/"
  { [ -x .tools/dafny/dafny ] ||
    dotnet tool install --tool-path .tools/dafny dafny --version "$DAFNY_VERSION"; } &&
    .venv/bin/python -m venv .tools/z3 &&
    .tools/z3/bin/pip install --quiet --only-binary :all: "z3-solver==$Z3_VERSION" &&
    ln -sf ../z3/bin/z3 .tools/dafny/z3 &&
    ln -sf ../../.tools/dafny/dafny .venv/bin/dafny
}

has_dafny_4() { [ -x .venv/bin/dafny ] || dafny --version 2>/dev/null | grep -q '^4\.'; }

# lemmabot finds the release unaided. The link is for the tests.
install_official() {
  .venv/bin/lemmabot install-dafny "$DAFNY_VERSION" &&
    ln -sf "$(.venv/bin/python -c 'from lemmabot.cli.settings import read_installations as read
print(read().executables[0])')" .venv/bin/dafny
}

if [ -n "${LEMMABOT_DAFNY:-}" ]; then
  exit 0
elif [ "${1:-}" = --official ] && ! has_dafny_4 && ! install_official; then
  echo "Going on without the official release."
fi

if has dafny || [ -x .venv/bin/dafny ]; then
  exit 0
elif has dotnet && install_with_dotnet; then
  exit 0
elif has brew && brew install dafny; then
  exit 0
elif can_use_apt && apt_install dafny; then
  echo "Installed Debian's Dafny 2.3. It is old: enough for the demo and the tests,"
  echo "but it cannot read Dafny 4 syntax. With the .NET SDK, this installs $DAFNY_VERSION instead."
  exit 0
fi

cat >&2 <<MESSAGE
Dafny is not installed, and could not be installed. Do one of these, then run make again:
  - install the .NET SDK, 8 or later; make then installs Dafny $DAFNY_VERSION into .tools/
  - brew install dafny
  - apt-get install dafny    (Debian's 2.3, which is old)
  - set LEMMABOT_DAFNY to a Dafny that is not on PATH
MESSAGE
exit 1
