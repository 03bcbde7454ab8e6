"""A healthy program with pairs of threads that wait for each other by turns, on RLocks or C mutexes.

All of them want the GIL too. Each announces the only thread that it waits for otherwise.
"""

import ctypes
import itertools
import json
import os
import threading
import time

libc = ctypes.CDLL(None)


class Mutex:
    def __init__(self):
        self.memory = (ctypes.c_long * 8)()

    def __enter__(self):
        libc.pthread_mutex_lock(self.memory)

    def __exit__(self, *_):
        libc.pthread_mutex_unlock(self.memory)


def run(me, threads, locks, phase):
    everyone.wait()
    line = {"id": threads[me].native_id, "label": threads[me].name, "waits_for": threads[1 - me].native_id}
    line |= {"wakes": True, "mutexes": [ctypes.addressof(lock.memory) for lock in locks if isinstance(lock, Mutex)]}
    os.write(1, json.dumps(line).encode() + b"\n")
    everyone.wait()
    for turn in itertools.cycle((0, 1)):
        if turn != me:
            phase.wait()
        with locks[turn]:
            if turn == me:
                phase.wait()
                time.sleep(0.001)
                sum(range(5000))


everyone = threading.Barrier(7)
for kind in threading.RLock, Mutex, Mutex:
    pair, locks, phase = [], [kind(), kind()], threading.Barrier(2)
    pair += [threading.Thread(target=run, args=(me, pair, locks, phase)) for me in (0, 1)]
    for thread in pair:
        thread.start()
everyone.wait()
everyone.wait()
print("ready", flush=True)
time.sleep(86400)
