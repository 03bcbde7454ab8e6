"""Usage: crowd.py THREADS DEPTH TASKS

Parks threads under DEPTH calls with native frames between them, and asyncio tasks under three. It answers
the file "ask" as serve.js does, but times its pauses only if it has tasks, and otherwise sleeps.
"""

import asyncio
import os
import sys
import threading
import time

arrived, never = threading.Semaphore(0), threading.Event()
parent = os.getppid()


def descend(depth: int) -> object:
    if depth > 1:
        return list(map(descend, [depth - 1]))
    arrived.release()
    return never.wait()


async def fetch(request: int) -> None:
    await asyncio.sleep(3600)


async def serve(request: int) -> None:
    await fetch(request)


async def watch(count: int) -> None:
    tasks = [asyncio.create_task(serve(request)) for request in range(count)]
    await asyncio.sleep(0)
    longest, last = 0, time.monotonic_ns()
    while tasks and os.getppid() == parent:
        await asyncio.sleep(0)
        now = time.monotonic_ns()
        longest, last = max(longest, now - last), now
        if answer(longest):
            longest = 0
    os._exit(0)


def answer(pause: int) -> bool:
    if not os.path.exists("ask"):
        return False
    os.unlink("ask")
    print(pause, flush=True)
    return True


def main(threads: int, depth: int, tasks: int) -> None:
    sys.setrecursionlimit(1000 + 2 * depth)
    threading.stack_size((256 + 2 * depth) << 10)  # for a small core
    for _ in range(threads):
        threading.Thread(target=descend, args=(depth,), daemon=True).start()
        arrived.acquire()
    if tasks:
        asyncio.run(watch(tasks))
    while os.getppid() == parent:
        time.sleep(0.5)
        answer(0)


main(*map(int, sys.argv[1:]))
