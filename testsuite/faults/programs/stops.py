"""Prints twice: under calls with arguments of many kinds, and in one of several asyncio tasks."""

from __future__ import annotations

import asyncio
import os
from typing import Iterator


def stop(größe: object) -> int:
    return os.write(1, b"stop\n")


class Holder:
    def __init__(self, captured: float, *rest: object, flag: bool = True, **named: object) -> None:
        sorted(["tëxt"], key=lambda text: stop((text, captured)))


def produce(count: int, data: bytes) -> Iterator[Holder]:
    yield Holder(1.5, count, data, name=None)


def recurse(depth: int, big: int, items: list[int]) -> object:
    return recurse(depth - 1, big, items) if depth else next(produce(-3, b"bytes"))


async def wait(event: asyncio.Event) -> None:
    await event.wait()


async def serve(name: str) -> None:
    event = asyncio.Event()
    waiting = asyncio.gather(wait(event), wait(event))
    await asyncio.sleep(0)
    stop(name)
    event.set()
    await waiting


recurse(3, 1 << 70, [1, 2])
asyncio.run(serve("main"))
