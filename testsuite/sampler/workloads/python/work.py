"""Usage: work.py WORKLOAD. Prints once, and then runs one of the workloads below for ever."""

from __future__ import annotations

import argparse
import ast
import asyncio
import contextlib
import difflib
import fractions
import inspect
import io
import json
import os
import pydoc
import re
import sys
import textwrap
import tokenize
import unittest
from typing import Any, AsyncIterator, Callable, Generator, Iterator
from unittest import mock

SOURCE = inspect.getsource(textwrap)


def compiler() -> None:
    tree = ast.parse(SOURCE)
    text = ast.unparse(tree)
    compile(text, "text", "exec")
    ast.dump(tree)
    tokenize.untokenize(tokenize.generate_tokens(io.StringIO(text).readline))
    sorted(ast.walk(tree), key=lambda node: getattr(node, "lineno", 0))


def documents() -> None:
    lines = pydoc.render_doc(argparse.HelpFormatter).splitlines()
    changed = [re.sub(r"\w+", lambda word: word[0].title(), line) if "help" in line else line for line in lines]
    list(difflib.ndiff(lines, changed))
    rows = [{"text": textwrap.wrap(line, 20), "share": fractions.Fraction(len(line), 80)} for line in lines]
    json.loads(json.dumps(rows, indent=1, default=str), object_hook=lambda row: argparse.Namespace(**row))
    re.purge()
    re.compile(tokenize.PseudoToken)


async def numbers(count: int) -> AsyncIterator[int]:
    for number in range(count):
        await asyncio.sleep(0)
        yield number


async def produce(queue: asyncio.Queue[int]) -> None:
    async for number in numbers(20):
        await queue.put(number)


async def consume(queue: asyncio.Queue[int], lock: asyncio.Lock) -> None:
    while True:
        await asyncio.wait_for(queue.get(), 60)
        async with lock:
            queue.task_done()


async def serve() -> None:
    queue: asyncio.Queue[int] = asyncio.Queue(4)
    lock = asyncio.Lock()
    consumers = [asyncio.create_task(consume(queue, lock)) for _ in range(8)]
    await asyncio.gather(*(produce(queue) for _ in range(8)))
    await queue.join()
    await asyncio.sleep(0)
    for consumer in consumers:
        consumer.cancel()
    await asyncio.gather(*consumers, return_exceptions=True)


def tasks() -> None:
    asyncio.run(serve())


class Cases(unittest.TestCase):
    def test_mock(self) -> None:
        with mock.patch.object(textwrap, "dedent", autospec=True) as dedent:
            textwrap.dedent("text")
        dedent.assert_called_once_with("text")

    def test_parser(self) -> None:
        parser = argparse.ArgumentParser()
        parser.add_argument("--count", type=int, help="how many")
        for count in range(5):
            with self.subTest(count), self.assertRaises(SystemExit), contextlib.redirect_stderr(io.StringIO()):
                parser.parse_args(["--count", "x" * count])

    def test_failure(self) -> None:
        self.assertEqual({"a": list(range(30))}, {"a": list(range(1, 31))})


def tests() -> None:
    unittest.TextTestRunner(io.StringIO()).run(unittest.defaultTestLoader.loadTestsFromTestCase(Cases))


def mypy() -> None:
    from mypy import api

    api.run(["--cache-dir", os.devnull, "--config-file", os.devnull, "--strict", __file__])


class Point:
    def __init__(self, x: int) -> None:
        self.x = x

    @property
    def double(self) -> int:
        return leaf(self.x)

    def __getitem__(self, index: int) -> int:
        return index

    def __del__(self) -> None:
        leaf(0)


def leaf(x: int) -> int:
    return x + x


def inner() -> Generator[int, None, None]:
    yield 1
    yield leaf(2)


def outer() -> Generator[int, None, None]:
    with contextlib.suppress(KeyError):
        yield from inner()
    yield 3


def fail() -> Iterator[int]:
    yield 1
    raise KeyError


def transfers() -> None:
    """Enters and leaves frames in every way, with little in between."""
    for number in outer():
        leaf(number)
    point = Point(1)
    max(point.double, point[0], key=leaf)
    sum(map(leaf, inner()))
    thrown = outer()
    next(thrown)
    thrown.throw(KeyError)
    try:
        for _ in fail():
            pass
    except KeyError:
        del point


def hot_transfers() -> None:
    """Does so in loops that the JIT compiles."""
    for number in range(3):
        leaf(Point(number).double)
    for number in inner():
        leaf(number)


def main(work: Callable[[], Any]) -> None:
    os.write(1, b"ready\n")
    while True:
        work()


main(globals()[sys.argv[1]])
