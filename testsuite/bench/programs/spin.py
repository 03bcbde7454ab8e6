"""Computes under 20 calls until its parent ends, beside some threads that sleep.

It first gives one answer, as programs/serve.js does.
"""

import os
import sys
import threading


def spin():
    parent, x = os.getppid(), 1
    print(0, flush=True)
    while os.getppid() == parent:
        for i in range(100_000):
            x = (x * 31 + i) % 1000003


def down(n):
    return down(n - 1) if n > 1 else spin()


for _ in range(int(sys.argv[1])):
    threading.Thread(target=threading.Event().wait, daemon=True).start()
down(20)
