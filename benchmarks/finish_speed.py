"""Time `synthesize --finish` on 25 targets: `python -m benchmarks.finish_speed`.

The model is a stand-in that gives a known good answer after five seconds. So this measures
lemmabot's own time, and says nothing about what a model can prove.
"""

import json
import re
import tempfile
import threading
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from typing import Annotated

import typer

from benchmarks.finish import NAME, finish
from benchmarks.harness import toolchain

THINKING_SECONDS = 5
DEFINITIONS = """
function Sum#(s: seq<int>): int { if s == [] then 0 else # * s[0] + Sum#(s[1..]) }
function Above#(s: seq<int>): seq<int> {
  if s == [] then [] else (if s[0] > # then [s[0]] else []) + Above#(s[1..])
}
function Back#(s: seq<int>): seq<int> { if s == [] then [] else Back#(s[1..]) + [s[0]] }
"""
SPLITS = """
lemma Splits#(a: seq<int>, b: seq<int>)
  ensures Sum#(a + b) == Sum#(a) + Sum#(b)
{
  if a == [] { assert a + b == b; } else { assert (a + b)[1..] == a[1..] + b; Splits#(a[1..], b); }
}"""
LOOP = """{
  r := 0;
  var i := |s|;
  while i > 0
  INVARIANT{
    i := i - 1;
    r := r + # * s[i];
  }
}"""
# Each contract, the body that the file has, and the answer.
TARGETS = [
    (
        "lemma Reversed#(s: seq<int>)\n  ensures Sum#(Back#(s)) == Sum#(s)\n",
        "{\n}",
        "{\n  if s != [] { Reversed#(s[1..]); Splits#(Back#(s[1..]), [s[0]]); }\n}" + SPLITS,
    ),
    (
        "lemma Three#(a: seq<int>, b: seq<int>)\n"
        "  ensures Sum#(a + b + a) == 2 * Sum#(a) + Sum#(b)\n",
        "{\n}",
        "{\n  Splits#(a + b, a);\n  Splits#(a, b);\n}" + SPLITS,
    ),
    (
        "lemma Kept#(a: seq<int>, b: seq<int>)\n  ensures Above#(a + b) == Above#(a) + Above#(b)\n",
        "",
        "{\n  if a == [] {\n    assert a + b == b;\n  } else {\n    assert (a + b)[0] == a[0];\n"
        "    assert (a + b)[1..] == a[1..] + b;\n    Kept#(a[1..], b);\n  }\n}",
    ),
    (
        "lemma Same#(s: seq<int>)\n  ensures multiset(Back#(s)) == multiset(s)\n",
        "{\n}",
        "{\n  if s != [] {\n    assert s == [s[0]] + s[1..];\n    Same#(s[1..]);\n  }\n}",
    ),
    (
        "method Total#(s: seq<int>) returns (r: int)\n  ensures r == Sum#(s)\n",
        LOOP.replace("INVARIANT", ""),
        LOOP.replace("INVARIANT", "  invariant 0 <= i <= |s| && r == Sum#(s[i..])\n  "),
    ),
]
TIMES_OUT = """
lemma Slow(a: bv64, b: bv64)
  requires b != 0
{
  assert a / b * b + a % b == a;
}
"""


class _StandIn(BaseHTTPRequestHandler):
    def log_message(self, *_: object) -> None:
        pass

    def do_POST(self) -> None:
        prompt = self.rfile.read(int(self.headers["content-length"])).decode()
        name, number = re.findall(r"# The target: ([A-Za-z]+)(\d*)", prompt)[0]
        known = (c + answer for c, _, answer in TARGETS if f" {name}#(" in c)
        block = {"type": "text", "text": next(known, TIMES_OUT).replace("#", number)}
        usage = {"input_tokens": len(prompt) // 4, "output_tokens": 200}
        events: dict[str, dict[str, object]] = {
            "message_start": {"message": {"role": "assistant", "content": [], "usage": usage}},
            "content_block_start": {"index": 0, "content_block": block},
            "message_delta": {"delta": {"stop_reason": "end_turn"}, "usage": usage},
        }
        time.sleep(THINKING_SECONDS)
        self.send_response(200)
        self.send_header("content-type", "text/event-stream")
        self.end_headers()
        for kind, data in events.items():
            self.wfile.write(
                f"event: {kind}\ndata: {json.dumps({'type': kind} | data)}\n\n".encode()
            )


def main(
    timeout: Annotated[bool, typer.Option(help="Add a neighbour whose proof times out.")] = False,
) -> None:
    family = DEFINITIONS + "".join(f"\n{contract}{body}\n" for contract, body, _ in TARGETS)
    text = "".join(family.replace("#", str(number)) for number in range(1, 6))
    server = ThreadingHTTPServer(("127.0.0.1", 0), _StandIn)
    threading.Thread(target=server.serve_forever, daemon=True).start()
    address = f"http://127.0.0.1:{server.server_port}"
    print(toolchain())
    with tempfile.TemporaryDirectory() as folder:
        (Path(folder) / NAME).write_text(TIMES_OUT * timeout + text)
        found = finish(Path(folder), {"ANTHROPIC_API_KEY": "dummy", "ANTHROPIC_BASE_URL": address})
    print(f"With a stand-in for the model: {found}")


if __name__ == "__main__":
    typer.run(main)
