"""Answers the library's queries, each of which is a method here and in gdbplugin/host.go."""

from __future__ import annotations

import contextlib
import os
from typing import Any

import gdb

from .session import NO_STACK, WORD_MASK, Session, selected_thread
from .symbols import SymbolQueries
from .text import printable, raw, say


def _frame_at(level: int) -> gdb.Frame | None:
    frame: gdb.Frame | None = gdb.newest_frame()
    while frame is not None and frame.level() != level:
        frame = frame.older()
    return frame


def describe_frame(frame: gdb.Frame) -> dict[str, Any]:
    sp = int(frame.read_register("sp")) & WORD_MASK
    return {"level": frame.level(), "pc": frame.pc(), "sp": sp, "name": raw(frame.name), "line": frame.find_sal().line}


def _describe_objfile(objfile: Any) -> dict[str, Any]:
    return {"name": raw(lambda: objfile.filename), "buildid": objfile.build_id}


class Queries(SymbolQueries):
    say = staticmethod(say)

    def __init__(self, session: Session) -> None:
        self._session = session

    def execute(self, command: str) -> bytes:
        self._session.commands.refuse()
        return raw(lambda: gdb.execute(command, to_string=True))

    def parameter(self, name: str) -> bytes:
        return raw(lambda: gdb.parameter(name))

    def write(self, text: str) -> None:
        gdb.write(printable(text))

    def path(self, word: str) -> bytes:
        return os.path.abspath(os.path.expanduser(word.encode()))

    def process(self) -> dict[str, Any]:
        process = gdb.selected_inferior()
        return {"number": process.num, "pid": process.pid, "connection": process.connection and process.connection.type}

    def any_running(self) -> bool:
        return any(thread.is_running() for thread in gdb.selected_inferior().threads())

    def files(self) -> dict[str, Any]:
        program = raw(lambda: gdb.selected_inferior().progspace.filename)
        objfiles = [_describe_objfile(objfile) for objfile in gdb.objfiles() if objfile.owner is None]
        return {"program": program, "objfiles": objfiles}

    def frame(self, level: int | None) -> dict[str, Any] | None:
        frame = gdb.selected_frame() if level is None else _frame_at(level)
        return None if frame is None else describe_frame(frame)

    def frames(self, level: int, count: int) -> list[dict[str, Any]]:
        found: list[dict[str, Any]] = []
        with contextlib.suppress(gdb.error):  # it ends the stack, as it does in a backtrace
            frame = _frame_at(level)
            while frame is not None and len(found) < count:
                found.append(describe_frame(frame))
                frame = frame.older()
        return found

    def threads(self, every: bool) -> list[dict[str, Any]]:
        selected = selected_thread()
        assert selected is not None
        if not every:
            return [self._describe_thread(selected)]
        frame = None if selected.is_running() else gdb.selected_frame()
        threads = []
        try:
            for thread in sorted(gdb.selected_inferior().threads(), key=lambda thread: thread.num):
                thread.switch()
                threads.append(self._describe_thread(thread))
        finally:
            selected.switch()
            if frame is not None:
                frame.select()
        return threads

    def _describe_thread(self, thread: gdb.InferiorThread) -> dict[str, Any]:
        """The thread must be the selected one, as its registers come from the newest frame."""
        _, lwp, tid = thread.ptid
        facts: dict[str, Any] = {"id": lwp or tid, "number": thread.num, "name": raw(lambda: thread.name)}
        try:
            registers = self._session.read_registers(gdb.newest_frame())
            facts["known"], facts["values"] = registers.known, registers.value[:]
        except gdb.error as problem:
            facts["problem"], facts["running"] = str(problem), thread.is_running()
        return facts

    def remake_frames(self) -> str:
        """Return the state of the selected thread."""
        thread = selected_thread()
        if thread is None:
            return "none"
        if thread.is_running():
            self._session.new_stack(gdb.selected_inferior().architecture(), None)
            return "running"
        selected, newest = gdb.selected_frame().level(), gdb.newest_frame()
        self._session.new_stack(newest.architecture(), newest)  # the unwinder may be disabled
        self._session.level = NO_STACK
        gdb.invalidate_cached_frames()  # and with them the selection
        (_frame_at(selected) or gdb.newest_frame()).select()
        return "stopped"
