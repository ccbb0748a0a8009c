#!/bin/sh
# Install what some tests need: PostgreSQL, a browser, bubblewrap and actionlint.
set -eu
cd "$(dirname "$0")/.."
. scripts/apt.sh

# Only conda-forge builds it. Without that, its one test is skipped.
if ! has actionlint && [ ! -x .tools/actionlint/bin/actionlint ] && has micromamba; then
  micromamba create --quiet --yes --prefix "$PWD/.tools/actionlint" -c conda-forge actionlint ||
    echo "actionlint could not be installed." >&2
fi

missing=""
has initdb || ls /usr/lib/postgresql/*/bin/initdb >/dev/null 2>&1 || missing="$missing postgresql"
has chromium || has chromium-browser || has google-chrome || missing="$missing chromium"
has bwrap || [ "$(uname)" != Linux ] || missing="$missing bubblewrap"

if [ -z "$missing" ]; then
  exit 0
elif can_use_apt; then
  # shellcheck disable=SC2086
  apt_install $missing
else
  echo "Not installed:$missing. The tests that need them will be skipped." >&2
fi
