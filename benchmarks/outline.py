"""How fast real code is read: `python -m benchmarks.outline FOLDER...`."""

import argparse
import time
from pathlib import Path

from lemmabot.dafny.source.file import SourceFile
from lemmabot.dafny.source.outline import outline


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.outline", description=__doc__)
    parser.add_argument("folders", nargs="+", type=Path, metavar="FOLDER")
    for folder in parser.parse_args().folders:
        sources = [SourceFile(str(path), path.read_bytes()) for path in folder.rglob("*.dfy")]
        if not sources:
            parser.error(f"there is no .dfy file in {folder}")
        started = time.process_time()
        declarations = sum(len(outline(source).declarations) for source in sources)
        seconds = time.process_time() - started
        lines = sum(source.raw.count(b"\n") for source in sources)
        print(
            f"{folder.name}: {len(sources)} files, {lines} lines, {declarations} declarations, "
            f"{lines / seconds:.0f} lines a second"
        )


if __name__ == "__main__":
    main()
