"""In each scene, prints its name and the calls that await the running task on one line, and waits for a byte of input.

The scenes say which tasks those are. Where asyncio has a call graph, it must agree.
"""

import asyncio
import json
import os
import sys

scene = ""


def describe(frame):
    return f"{frame.f_code.co_name}@{frame.f_code.co_filename}:{frame.f_lineno}:0"


def calls_of(task):
    calls, coroutine = [], task.get_coro()
    while hasattr(coroutine, "cr_frame"):
        calls.insert(0, describe(coroutine.cr_frame))
        coroutine = coroutine.cr_await
    if hasattr(coroutine, "gi_frame"):  # a future that is written in Python
        calls.insert(0, describe(coroutine.gi_frame))
    return calls


def calls_in_graph():
    calls, graph = [], asyncio.capture_call_graph()
    while len(graph.awaited_by) == 1:
        graph = graph.awaited_by[0]
        calls += [describe(entry.frame) for entry in graph.call_stack]
    return calls


def stop(waiting, end=()):
    calls = [call for task in waiting for call in calls_of(task)]
    # The graph has no edge between a task in C and one in Python.
    if hasattr(asyncio, "capture_call_graph") and scene != "in_python":
        assert calls == calls_in_graph(), scene
    os.write(1, json.dumps({"scene": scene, "calls": [*calls, *end]}).encode() + b"\n")
    os.read(0, 1)


def here(*outer):
    return [asyncio.current_task(), *outer]


async def leaf(waiting, end=()):
    await asyncio.sleep(0)
    stop(waiting, end)


async def middle(waiting):
    await asyncio.create_task(leaf(here(*waiting)))


async def chain():
    await asyncio.create_task(middle(here()))


async def gather():
    await asyncio.gather(asyncio.sleep(0), middle(here()))


async def shield():
    await asyncio.shield(middle(here()))


async def wait():
    await asyncio.wait([asyncio.create_task(middle(here()))])


async def wait_for():
    await asyncio.wait_for(asyncio.create_task(middle(here())), 3600)


async def in_python():
    async def inner(waiting):
        await asyncio.create_task(leaf(waiting))

    waiting = here()
    task = asyncio.tasks._PyTask(inner(waiting))
    waiting.insert(0, task)
    await task


async def unawaited():
    task = asyncio.create_task(leaf([]))
    while not task.done():
        await asyncio.sleep(0)


async def shared():
    async def second():
        await task

    other = asyncio.create_task(second())
    task = asyncio.create_task(leaf([], ["callers unknown: 2 tasks wait here; --green shows each"]))
    await task
    await other


async def group():
    async with asyncio.TaskGroup() as tasks:
        tasks.create_task(middle(here()))


async def main():
    global scene
    scenes = [chain, gather, shield, wait, wait_for, in_python, unawaited, shared]
    for run in scenes + [group] * hasattr(asyncio, "TaskGroup"):
        scene = run.__name__
        if scene in sys.argv or len(sys.argv) == 1:
            await run()


asyncio.run(main())
