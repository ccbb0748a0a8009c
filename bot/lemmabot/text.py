"""Decode files as people save them, and encode an edit back without touching other bytes."""

import codecs
from collections.abc import Sequence
from dataclasses import dataclass

# UTF-32's little-endian mark starts with UTF-16's, so it goes first.
_MARKS = (
    (codecs.BOM_UTF32_LE, "utf-32-le"),
    (codecs.BOM_UTF32_BE, "utf-32-be"),
    (codecs.BOM_UTF8, "utf-8"),
    (codecs.BOM_UTF16_LE, "utf-16-le"),
    (codecs.BOM_UTF16_BE, "utf-16-be"),
)
# `decode` keeps stray byte N as the surrogate U+DC00 + N.
_FOR_SURROGATES = dict.fromkeys(range(0xD800, 0xE000), "\N{REPLACEMENT CHARACTER}") | dict(
    enumerate(bytes(range(0x80, 0x100)).decode("cp1252", "replace"), 0xDC80)
)


@dataclass(frozen=True)
class Encoding:
    codec: str = "utf-8"
    mark: bytes = b""

    def encode(self, text: str) -> bytes:
        return self.mark + text.encode(self.codec, _error_handler(self.codec))


def decode(raw: bytes) -> tuple[str, Encoding]:
    """The text, and the encoding that gives `raw` back. Stray bytes become lone surrogates."""
    for mark, codec in _MARKS:
        if raw.startswith(mark):
            try:
                return raw[len(mark) :].decode(codec, _error_handler(codec)), Encoding(codec, mark)
            except UnicodeDecodeError:
                break
    return raw.decode("utf-8", "surrogateescape"), Encoding()


def printable(text: str) -> str:
    """Return text that can be sent anywhere: stray bytes are read as Windows-1252."""
    return text.translate(_FOR_SURROGATES)


def read_prose(raw: bytes) -> str:
    """A file that is only read, never written back: printable, with plain line ends."""
    return printable(decode(raw)[0]).replace("\r\n", "\n").replace("\r", "\n")


def counted(number: int, noun: str) -> str:
    return f"{number} {noun}" if number == 1 else f"{number} {noun}s"


def some_of(names: Sequence[str], most: int = 6) -> str:
    """The first few names, each marked as code, and how many more there are."""
    more = f" and {len(names) - most} more" if len(names) > most else ""
    return ", ".join(f"`{name}`" for name in names[:most]) + more


def _error_handler(codec: str) -> str:
    return "surrogateescape" if codec == "utf-8" else "surrogatepass"


def capitalised(name: str) -> str:
    """Raise the first letter. Unlike `str.capitalize`, leave the others as they are."""
    return name[:1].upper() + name[1:]
