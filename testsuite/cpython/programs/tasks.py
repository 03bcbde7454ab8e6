"""Leaves asyncio tasks in every state, writes Python's own account of them to tasks.json, and reads its input."""

import asyncio
import concurrent.futures
import gc
import inspect
import json
import os
import sys
import threading
import types

WRAPPERS = "coroutine_wrapper", "async_generator_asend", "async_generator_athrow", "anext_awaitable"


def calls_of(awaitable):
    """Follows a chain of coroutines. "?" stands for the calls of an awaitable that has no frame."""
    calls = []
    while awaitable is not None and type(awaitable).__name__ != "FutureIter":
        if type(awaitable).__name__ in WRAPPERS:
            awaitable = gc.get_referents(awaitable)[0]
            continue
        for frame_name, next_name in ("cr_frame", "cr_await"), ("gi_frame", "gi_yieldfrom"), ("ag_frame", "ag_await"):
            if hasattr(awaitable, frame_name) and hasattr(awaitable, next_name):
                break
        else:
            return ["?"] + calls
        frame, awaitable = getattr(awaitable, frame_name), getattr(awaitable, next_name)
        formals = inspect.getargvalues(frame)
        numbers = "".join(
            f" {name}={formals.locals[name]}" for name in formals.args if type(formals.locals[name]) is int
        )
        calls.insert(0, f"{frame.f_code.co_name} {frame.f_code.co_filename}:{frame.f_lineno}{numbers}")
    return calls


def describe(task):
    # repr gives the name without making the string, which get_name would keep.
    entry = {"id": id(task), "name": repr(task).split("name='")[1].split("'")[0], "state": "runnable"}
    if task is asyncio.current_task() or getattr(task.get_coro(), "cr_running", False):
        return entry | {"state": "running"}
    waiter = task._fut_waiter
    if waiter is not None and not waiter.done():
        entry |= {"state": "blocked", "reason": type(waiter).__name__, "objects": [hex(id(waiter))]}
        if isinstance(waiter, (asyncio.Task, asyncio.tasks._PyTask)):
            entry["waits_for"] = id(waiter)
    return entry | {"calls": calls_of(task.get_coro())}


async def nap(seconds):
    await asyncio.sleep(seconds)


async def nest(depth):
    await (nest(depth - 1) if depth else nap(3600))


async def wait(awaitable):
    await awaitable


async def lock_both(first, second):
    async with first:
        await asyncio.sleep(0)
        async with second:
            pass


async def rows(count):
    await nap(3601)
    yield count


async def closing(count):
    try:
        yield count
    finally:
        await nap(3602)


async def read_rows():
    async for _ in rows(7):
        pass


async def close_rows():
    source = closing(8)
    await anext(source)
    await source.aclose()


async def captures(kept):
    await nap((lambda: kept)())


@types.coroutine
def old_style(level):
    yield from nest(level)


@types.coroutine
def relays(future):
    # The generator on top of this frame's values is not one that it awaits.
    for item in (step for step in future.__await__()):  # noqa: UP028
        yield item


class Wrapped:
    def __await__(self):
        return nap(3603).__await__()


class Opaque:
    def __init__(self, future):
        self.steps = future.__await__()

    def __await__(self):
        return self

    def __next__(self):
        return next(self.steps)


class Subtask(asyncio.Task):
    pass


async def spin():
    while True:
        await asyncio.sleep(0)


def start_elsewhere(loops, ends):
    """Makes a task in another thread, which ends or goes on to run its loop."""
    loop, ready = asyncio.new_event_loop(), threading.Event()
    loops.append(loop)

    def run():
        kept.append(loop.create_task(nest(1), name=f"elsewhere-{ends}"))
        loop.run_until_complete(asyncio.sleep(0.01))
        ready.set()
        if not ends:
            loop.run_forever()

    thread = threading.Thread(target=run, daemon=True)
    thread.start()
    thread.join() if ends else ready.wait()


async def report(loops):
    tasks = {task for loop in loops for task in asyncio.all_tasks(loop)} | {task for task in kept if not task.done()}
    with open("tasks.json", "w") as file:
        json.dump([describe(task) for task in tasks], file)
    os.write(1, b"ready\n")
    os.read(0, 1)
    os._exit(0)


async def main():
    loop, locks = asyncio.get_running_loop(), [asyncio.Lock(), asyncio.Lock()]
    loops, released, in_python = [loop], loop.create_future(), asyncio.futures._PyFuture()
    sleeper = asyncio.create_task(nest(3), name="größe")
    python_task = asyncio.tasks._PyTask(nest(2), name="in Python")
    with_dict = asyncio.tasks._PyTask(wait(in_python))
    vars(with_dict)[1] = "a key that is no string"
    kept.extend([sleeper, python_task, with_dict, Subtask(nap(5000)), asyncio.tasks._PyTask(nap(0))])
    kept.extend(
        map(
            asyncio.create_task,
            [
                wait(sleeper),
                wait(python_task),
                wait(released),
                wait(asyncio.gather(nap(3604), nap(3605))),
                lock_both(*locks),
                lock_both(*reversed(locks)),
                read_rows(),
                close_rows(),
                wait(anext(rows(9), None)),
                captures(3606),
                wait(old_style(1)),
                wait(relays(loop.create_future())),
                wait(Wrapped()),
                wait(Opaque(loop.create_future())),
                wait(asyncio.wrap_future(concurrent.futures.Future())),
                spin(),
                nap(0),
            ],
        )
    )
    kept.extend(asyncio.create_task(nap(4000 + i)) for i in range(int(os.environ.get("CROWD", 300))))
    await asyncio.gather(*(nap(0) for _ in range(50)))  # these leave holes in the set
    start_elsewhere(loops, ends=False)
    start_elsewhere(loops, ends=True)
    await asyncio.sleep(0.01)
    released.set_result(None)
    kept.append(asyncio.create_task(nest(5), name="not started"))
    if sys.version_info >= (3, 12):
        asyncio.Task(report(loops), loop=loop, name="eager", eager_start=True)
    await report(loops)


kept = []
asyncio.run(main())
