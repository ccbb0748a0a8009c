#!/bin/sh
# Print the Dafny that the tests should run.
#
# They start it about a thousand times, and Debian's spends half of each start compiling itself. So
# that one is copied into .tools/ and compiled ahead of time. Benchmarks never use the copy.
set -eu
cd "$(dirname "$0")/.."

COPY="$PWD/.tools/dafny-precompiled"

precompile() {
  rm -rf "$COPY" && mkdir -p "$COPY" &&
    cp -L /usr/lib/boogie/*.dll "$COPY" && cp -L /usr/lib/dafny/* "$COPY" || return 1
  for assembly in Dafny.exe DafnyPipeline.dll Provers.SMTLib.dll BoogieAbsInt.dll BoogieCore.dll \
    BoogieExecutionEngine.dll BoogieGraph.dll BoogieVCExpr.dll BoogieVCGeneration.dll; do
    (cd "$COPY" && mono --aot "$assembly") || return 1
  done
  printf '#!/bin/sh\nexec /usr/bin/cli "%s/Dafny.exe" "$@"\n' "$COPY" >"$COPY/dafny"
  chmod +x "$COPY/dafny"
}

if [ -n "${LEMMABOT_DAFNY:-}" ]; then
  echo "$LEMMABOT_DAFNY"
elif grep -qs /usr/lib/dafny/Dafny.exe "$(command -v dafny)" &&
  { [ -x "$COPY/dafny" ] || precompile >/dev/null 2>&1; }; then
  echo "$COPY/dafny"
fi
