"""Loads the Go library without disturbing gdb, and speaks its ABI (gdbplugin/abi.h)."""

from __future__ import annotations

import binascii
import ctypes
import json
import os
import resource
import signal
import sys
from typing import Any

import gdb

ABI = 8
MAX_REGS = 35
DECLINED, NATIVE, CLAIMED, OUT_OF_STEP = range(4)
FRAME_KINDS = {gdb.DUMMY_FRAME: 1, gdb.INLINE_FRAME: 2}

# Go ends the process if it cannot have about this many MiB. Each cap applies to a column of /proc/self/statm.
GO_NEEDS = (
    (resource.RLIMIT_AS, 0, 2048, "address space; raise ulimit -v"),
    (resource.RLIMIT_DATA, 5, 192, "memory; raise ulimit -d"),
)

READ = ctypes.CFUNCTYPE(None, ctypes.c_uint64, ctypes.c_void_p, ctypes.c_size_t, ctypes.POINTER(ctypes.c_int))
QUERY = ctypes.CFUNCTYPE(None, ctypes.c_char_p, ctypes.POINTER(ctypes.c_char_p))

# Names and paths go as base64, since JSON cannot hold invalid UTF-8.
to_json = json.JSONEncoder(check_circular=False, default=lambda data: binascii.b2a_base64(data).decode()).encode


def _check_room() -> None:
    for cap, column, mib, what in GO_NEEDS:
        limit, _ = resource.getrlimit(cap)
        if limit != resource.RLIM_INFINITY:
            with open("/proc/self/statm", encoding="ascii") as statm:
                used = int(statm.read().split()[column]) * os.sysconf("SC_PAGE_SIZE")
            if limit < used + (mib << 20):
                raise OSError(f"it needs {mib} MiB of free {what}")


class Frame(ctypes.Structure):
    _fields_ = (
        ("cfa", ctypes.c_uint64),
        ("second_cfa", ctypes.c_uint64),
        ("start", ctypes.c_uint64),
        ("dead_end", ctypes.c_uint64),
        ("known", ctypes.c_uint64),
        ("value", ctypes.c_uint64 * MAX_REGS),
    )


class Library:
    def __init__(self, path: str) -> None:
        # What a callback raised. Go saw a failed read, so what it learnt since is not to be kept.
        self.interruption: BaseException | None = None
        # Has a method for each query that the library may make.
        self.queries: object = None
        self._answer = b""
        self._callbacks = READ(self._read), QUERY(self._query)
        dll = self._load(path)

        def declare(name: str, result: Any, *arguments: Any) -> Any:
            function = getattr(dll, name)
            function.restype, function.argtypes = result, arguments
            return function

        word, number, text, frame = ctypes.c_uint64, ctypes.c_int, ctypes.c_char_p, ctypes.POINTER(Frame)
        self.event = declare("jitbt_event", None, text, number)
        self.new_stack = declare("jitbt_new_stack", number, number, number, number, frame)
        self.claims = declare("jitbt_claims", number, word)
        self.unwind = declare("jitbt_unwind", number, number, word, word, number, frame)
        self.calls = declare("jitbt_calls", text, number, word, number)
        self.request = declare("jitbt_request", text, text)
        self._other_hook, sys.unraisablehook = sys.unraisablehook, self._catch

    def _load(self, path: str) -> ctypes.PyDLL:
        _check_room()
        # Go's threads inherit the mask, which keeps gdb's signals off them. Go also raises the
        # file limit, which the inferior would inherit.
        file_limit = resource.getrlimit(resource.RLIMIT_NOFILE)
        mask = signal.pthread_sigmask(signal.SIG_BLOCK, signal.valid_signals())
        try:
            dll = ctypes.PyDLL(path)
            abi = dll.jitbt_start(*self._callbacks)  # waits until Go has started
        finally:
            resource.setrlimit(resource.RLIMIT_NOFILE, file_limit)
            signal.pthread_sigmask(signal.SIG_SETMASK, mask)
        if abi != ABI:
            raise OSError(f"{path} belongs to another version of jitbt")
        return dll

    def _read(self, address: int, buffer: int, size: int, done: Any) -> None:
        if self.interruption is None:
            try:
                data = gdb.selected_inferior().read_memory(address, size)
            except gdb.error:
                return
            ctypes.memmove(buffer, data.tobytes(), size)
            done[0] = 1

    def _query(self, query: bytes, answer: Any) -> None:
        if self.interruption is None:
            name, *arguments = json.loads(query.decode())
            try:
                reply = {"result": getattr(self.queries, name)(*arguments)}
            except RuntimeError as problem:  # gdb.error is one
                reply = {"error": str(problem)}
            answer[0] = self._answer = to_json(reply).encode()

    def _catch(self, event: Any) -> None:
        """Keep what a callback raises. Ctrl-C can strike before any try block in it begins."""
        trace = event.exc_traceback
        if trace is not None and trace.tb_frame.f_globals is globals():
            self.interruption = event.exc_value or event.exc_type()
        else:
            self._other_hook(event)
