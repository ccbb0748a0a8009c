#!/bin/sh
# Print the Dafny that the tests should run.
#
# They start it about a thousand times, and Debian's spends half of each start compiling itself. So
# that one is copied into .tools/ and compiled ahead of time. Benchmarks never use the copy.
set -eu
cd "$(dirname "$0")/.."

COPY="$PWD/.tools/dafny-precompiled"

# Mono's own libraries are compiled too, and it is spared the checks of its cooperative scheduling.
SETTINGS="MONO_PATH='$COPY' MONO_THREADS_SUSPEND=preemptive"
SETTINGS="$SETTINGS MONO_GC_PARAMS=nursery-size=32m,major=marksweep"

precompile() (
  rm -rf "$COPY" && mkdir -p "$COPY" && cd "$COPY" &&
    cp -L /usr/lib/boogie/*.dll . && cp -L /usr/lib/dafny/* . || return 1
  for library in "" .Configuration .Core .Numerics .Runtime.Caching .Xml; do
    cp -L /usr/lib/mono/gac/"System$library"/4.*/*.dll . || return 1
  done
  eval "export $SETTINGS"
  for assembly in Dafny.exe *.dll; do
    mono --aot "$assembly" || rm -f "$assembly.so"
  done
  printf '#!/bin/sh\n%s exec /usr/bin/cli "%s/Dafny.exe" "$@"\n' "$SETTINGS" "$COPY" >dafny
  chmod +x dafny
)

if [ -n "${LEMMABOT_DAFNY:-}" ]; then
  echo "$LEMMABOT_DAFNY"
elif grep -qs /usr/lib/dafny/Dafny.exe "$(command -v dafny)" &&
  { [ -x "$COPY/dafny" ] || precompile >/dev/null 2>&1; }; then
  echo "$COPY/dafny"
fi
