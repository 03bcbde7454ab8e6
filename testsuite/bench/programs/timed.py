"""Times gdb commands. Imports nothing that would spare the plugin an import of its own."""

import time

import gdb


def timed(*commands: str) -> None:
    start = time.process_time_ns()
    outputs = [gdb.execute(command, to_string=True) for command in commands]
    spent = time.process_time_ns() - start
    print(f"\ncpu-nanoseconds {spent}")
    print(*outputs)
