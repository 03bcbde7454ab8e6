"""A hot path that calls back into Python, and then crashes in C without letting go of the interpreter."""

import ctypes
import os
import sys
import traceback

strlen = ctypes.PyDLL(None).strlen


def format_stack(calls: traceback.StackSummary) -> bytes:
    return "".join(f"{call.name}@{call.filename}:{call.lineno}:0\n" for call in reversed(calls)).encode()


def report(depth: int) -> None:
    """Print the stack from a depth on, as the option -trace reads it."""
    os.write(1, format_stack(traceback.extract_stack(sys._getframe(depth))))


def leaf(depths: tuple[int, ...], text: bytes | None, step: int) -> int:
    step += 1
    return len(list(map(report, depths))) + int(strlen(text)) + step


def branch(depths: tuple[int, ...], text: bytes | None, step: int) -> int:
    step *= 2
    return leaf(depths, text, step)


def trunk(work: list[tuple[tuple[int, ...], bytes | None]]) -> None:
    for step, (depths, text) in enumerate(work):
        branch(depths, text, step)


trunk([*[((), b"")] * 20000, ((0, 1), None)])
