"""Spends three quarters of its time under heavy, and the rest under light.

The arguments are the numbers of threads that sleep, and of further ones that work.
"""

import sys
import threading


def work(n):
    x = 1
    for i in range(n):
        x = (x * 31 + i) % 1000003
    return x


def heavy(n):
    return work(n) + work(n) + work(n)


def light(n):
    return work(n) + 1


def main():
    while True:
        heavy(5000)
        light(5000)


for _ in range(int(sys.argv[1])):
    threading.Thread(target=threading.Event().wait, daemon=True).start()
for _ in range(int(sys.argv[2])):
    threading.Thread(target=main, daemon=True).start()
print("ready", file=sys.stderr, flush=True)
main()
