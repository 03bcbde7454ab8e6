"""Blocks named threads on Python's own locks. Each says first what it will wait for."""

import _thread
import json
import os
import queue
import sys
import threading
import time

announced = threading.Semaphore(0)
started = 0


def announce(reason="", on=None, owner=None, deadlocked=False, label=None):
    line = {
        "id": threading.get_native_id(),
        "label": threading.current_thread().name if label is None else label,
        "reason": reason,
        "object": id(on) if on else 0,
        "waits_for": owner.native_id if owner else 0,
        "deadlocked": deadlocked,
    }
    os.write(1, json.dumps(line).encode() + b"\n")
    announced.release()


def start(name, run, kind=threading.Thread):
    global started
    started += 1
    thread = kind(target=run, name=name, daemon=True)
    thread.start()
    return thread


def ring(name, ways, deadlocked):
    """Each thread holds its own RLock, and waits in its way for the next."""
    locks, threads, barrier = [threading.RLock() for _ in ways], [], threading.Barrier(len(ways) + 1)

    def link(i):
        with locks[i]:
            barrier.wait()
            lock, owner = locks[(i + 1) % len(ways)], threads[(i + 1) % len(ways)]
            if "join" in ways[i]:
                announce("Thread.join", owner, owner, deadlocked)
                owner.join(86400 if "timed" in ways[i] else None)
            else:
                announce("RLock", lock, owner, deadlocked)
                if "timed" in ways[i]:
                    lock.acquire(timeout=86400)
                with lock:
                    pass

    threads += [start(f"{name} {i}", lambda i=i: link(i)) for i in range(len(ways))]
    barrier.wait()


class Slotted(threading.Thread):
    __slots__ = ("extra",)


def renamed():
    threading.current_thread().name = "größe 線程 \U0001f9f5"
    vars(threading.current_thread())
    announce()
    time.sleep(86400)


def lock_twice():
    lock = threading.Lock()
    lock.acquire()
    announce()
    lock.acquire()


def unnamed():
    announce(label="")
    time.sleep(86400)


sys.setswitchinterval(1000)
ring("RLocks", ["lock", "lock"], True)
ring("joins and an RLock", ["join", "join", "lock"], True)
ring("a timed RLock", ["timed lock", "lock"], False)
ring("a timed join", ["timed join", "lock"], False)
jobs = queue.SimpleQueue()
start(None, lambda: (announce(), jobs.get()))
start("waits for an event", lambda: (announce(), threading.Event().wait()), Slotted)
start("has a plain Lock", lock_twice)
start("to be renamed", renamed)
_thread.start_new_thread(unnamed, ())
for _ in range(started + 1):
    announced.acquire()
announce()
print("ready", flush=True)
time.sleep(86400)
