"""Gets text out of gdb and into it, whatever its bytes and gdb's host charset."""

from __future__ import annotations

from typing import Any, Callable

import gdb


def raw(get: Callable[[], Any]) -> bytes:
    """Ask gdb for a text. It raises for one that it cannot decode, but the error holds the bytes."""
    try:
        return str(get() or "").encode(errors="surrogateescape")
    except UnicodeDecodeError as problem:
        return problem.object


def printable(text: str) -> str:
    """Keep to ASCII unless the host has UTF-8. gdb.write always sends that, and its bytes are controls in Latin-1."""
    if text.isascii():
        return text
    charset = "utf-8" if gdb.host_charset().upper() in ("UTF-8", "UTF8") else "ascii"
    return text.encode(charset, "backslashreplace").decode(charset)


def say(notice: str) -> None:
    gdb.write(printable(f"jitbt: {notice}\n"), gdb.STDERR)
