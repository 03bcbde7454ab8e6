"""Stops under each common way in which Python code is called. It needs no extension module."""

from __future__ import annotations

import os
from collections.abc import Iterator

from oracle import trace


def leaf(count: int, label: str, *rest: object, flag: bool = False, **more: object) -> int:
    return os.write(1, trace())


def middle(captured: int, deleted: str) -> int:
    del deleted
    return leaf(
        -(2**40),
        "naïve ☃",
        lambda: captured,
        flag=True,
        extra=0.5,
    )


class Box:
    def __init__(self, size: int) -> None:
        self.size = size and middle(size, "gone")


def make(size: int) -> Box:
    return Box(size)


def boxes() -> Iterator[Box]:
    # Once the call of Box is specialised, 3.13 runs a helper frame that is also named __init__.
    for size in [0] * 100 + [7]:
        yield make(size)


def key(item: bytes) -> int:
    return len(list(boxes()))


# In the source, this name would need the module unicodedata.
key.__code__ = key.__code__.replace(co_name="größe")


def main() -> None:
    exec(compile("\n\nsorted([b'raw'], key=key)", "<text>", "exec"))


main()
