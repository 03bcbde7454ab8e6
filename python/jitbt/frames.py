"""The frame filter, which shows the library's calls in backtraces."""

from __future__ import annotations

import contextlib
import functools
import json
import sys
from typing import Any, Callable, Iterable, Iterator

import gdb
from gdb.FrameDecorator import FrameDecorator

from .library import FRAME_KINDS
from .queries import describe_frame
from .session import Session
from .text import printable, raw
from .variables import Variable, as_value, from_library, ide_opens_values

# The reasons for which gdb itself prints no "Backtrace stopped".
QUIET_STOPS = gdb.FRAME_UNWIND_NO_REASON, gdb.FRAME_UNWIND_NULL_ID, gdb.FRAME_UNWIND_OUTERMOST
STOP_KINDS = {
    **dict.fromkeys(QUIET_STOPS, "quiet"),
    gdb.FRAME_UNWIND_INNER_ID: "inner",
    gdb.FRAME_UNWIND_MEMORY_ERROR: "memory",
}
NO_CODE = gdb.DUMMY_FRAME, gdb.SIGTRAMP_FRAME
VARIABLES = gdb.SYMBOL_LOC_STATIC, gdb.SYMBOL_LOC_REGISTER, gdb.SYMBOL_LOC_LOCAL, gdb.SYMBOL_LOC_COMPUTED

_parse = functools.lru_cache(maxsize=1024)(json.loads)


class Shown(FrameDecorator):
    """A line of a filtered backtrace."""

    footer = ""

    def elided(self) -> None:
        # gdb prints no "Backtrace stopped" line under a filter. It asks this just after it has
        # printed the frame, which is the place for it.
        if self.footer:
            gdb.write(printable(self.footer))


class NativeFrame(Shown):
    """Stands in for gdb's default decorator, which changes a native frame, and fails on names that it cannot decode."""

    def __init__(self, base: FrameDecorator, session: Session) -> None:
        super().__init__(base)
        self._session = session

    def function(self) -> str | int:
        frame = self.inferior_frame()
        if frame.type() in NO_CODE:
            return super().function()
        return self._session.escaped(frame.name) or "??"

    def filename(self) -> str | None:
        return self._session.escaped(super().filename) or None

    def line(self) -> int | None:
        frame = self.inferior_frame()
        place = frame.find_sal()
        return place.line if place.symtab and frame.type() not in NO_CODE else None

    def frame_args(self) -> list[Variable] | None:
        return self._variables(lambda symbol: symbol.is_argument)

    def frame_locals(self) -> list[Variable] | None:
        return self._variables(lambda s: not s.is_argument and (s.is_variable or s.addr_class in VARIABLES))

    def _variables(self, wanted: Callable[[gdb.Symbol], bool]) -> list[Variable] | None:
        # The default goes on into the function that this one is inlined in.
        frame = self.inferior_frame()
        if frame.type() in NO_CODE:
            return None
        try:
            block: gdb.Block | None = frame.block()
        except RuntimeError:
            return None
        variables: list[Variable] = []
        while block is not None and not block.is_static:
            variables += (self._variable(symbol, frame) for symbol in block if wanted(symbol))
            block = None if block.function else block.superblock
        return variables

    def _variable(self, symbol: gdb.Symbol, frame: gdb.Frame) -> Variable:
        """Under a filter, gdb gives a Python error for a variable that it cannot read, as a broken frame's are."""
        name = self._session.escaped(lambda: symbol.print_name)
        is_plain = name.isascii() and "\\" not in name
        if is_plain and frame.unwind_stop_reason() in QUIET_STOPS:
            return Variable(symbol)
        try:
            value = frame.read_var(symbol)
            value.fetch_lazy()
        except gdb.error:
            value = as_value("<unknown>", frame.architecture())
        return Variable(symbol if is_plain else name, value)


class RuntimeCall(Shown):
    def __init__(self, base: FrameDecorator, session: Session, call: dict[str, Any], index: int) -> None:
        """index counts the lines that the backtrace has for the frame before this one."""
        super().__init__(base)
        self._session, self._call, self._index = session, call, index

    def function(self) -> str:
        return printable(self._call["title"])

    def filename(self) -> str | None:
        return printable(self._call.get("file", "")) or None

    def line(self) -> int | None:
        return self._call.get("line")

    def frame_args(self) -> list[Variable]:
        if ide_opens_values():
            return self._scope(args=True)
        architecture = self.inferior_frame().architecture()
        args = self._call.get("args", ())
        return [Variable(printable(name), as_value(printable(text), architecture)) for name, text in args]

    def frame_locals(self) -> list[Variable]:
        return self._scope(args=False)

    def _scope(self, args: bool) -> list[Variable]:
        frame = self.inferior_frame()
        place = {"level": frame.level(), "pc": frame.pc()}
        scope = {"frame": place, "index": self._index, "args": args, "opens": ide_opens_values()}
        try:
            return from_library(self._session, frame.architecture(), "scope", scope=scope)
        except gdb.error:
            return [Variable("...", as_value("<unavailable>", frame.architecture()))]


class AdapterCall(RuntimeCall):
    """A call under gdb's debug adapter, which selects only the machine frame before it runs a command in one."""

    def inferior_frame(self) -> gdb.Frame:
        frame = super().inferior_frame()
        if sys._getframe(1).f_code.co_name == "select_frame":
            with contextlib.suppress(gdb.error):
                frame.select()
                self._session.request("select call", number=self._index)
        return frame


class Filter:
    def __init__(self, session: Session, unwinder: gdb.unwinder.Unwinder) -> None:
        self.name = "jitbt"
        self.priority = 1000  # first, so that other filters see our frames
        self._session = session
        self._unwinder = unwinder
        self._wanted = True

    @property
    def enabled(self) -> bool:
        """Any enabled filter changes gdb's output, so this one is off for a stack that has no need of it."""
        try:
            return self._wanted and self._unwinder.enabled and bool(self._session.request("needs filter"))
        except gdb.error:
            return False

    @enabled.setter
    def enabled(self, wanted: bool) -> None:
        self._wanted = wanted

    def filter(self, frames: Iterable[FrameDecorator]) -> Iterator[FrameDecorator]:
        """Each frame is held back until the next has come, which is the cheapest way to know the last."""
        self._session.event(b"filter_started")
        held: list[Shown] = []
        last, failure = None, b""
        try:
            for base in frames:
                lines = self._lines(base)
                if lines is None:
                    break
                yield from held
                held, last = lines, base
        except gdb.error as problem:  # it ends the backtrace, as it would without a filter
            failure = raw(problem.__str__)
        end = self._end(last, failure)
        if last is not None:
            held += self._decorate(last, end.get("calls", ()), len(held))
        if held:
            held[-1].footer = end.get("footer", "")
        else:
            gdb.write(printable(end.get("footer", "")))
        yield from held
        self._session.event(b"filter_finished")

    def _lines(self, base: FrameDecorator) -> list[Shown] | None:
        """None means that the stack has ended before this frame."""
        session, frame, text = self._session, base.inferior_frame(), None
        try:
            pc = frame.pc()
            if pc not in session.native_pcs:
                text = session.library.calls(frame.level(), pc, FRAME_KINDS.get(frame.type(), 0))
                session.check_interruption()
        except gdb.error:
            text = None
        if text is None:
            return [NativeFrame(base, session)]
        calls = _parse(text)
        return None if calls is None else self._decorate(base, calls)

    def _decorate(self, base: FrameDecorator, calls: Iterable[dict[str, Any]], first: int = 0) -> list[Shown]:
        kind = AdapterCall if ide_opens_values() else RuntimeCall
        return [
            NativeFrame(base, self._session) if "native" in call else kind(base, self._session, call, index)
            for index, call in enumerate(calls, first)
        ]

    def _end(self, last: FrameDecorator | None, failure: bytes) -> Any:
        """The stackEnd of gdbplugin/stack_end.go."""
        stop: dict[str, Any] = {"failure": failure}
        if last is not None:
            with contextlib.suppress(gdb.error):
                frame = last.inferior_frame()
                reason = frame.unwind_stop_reason()
                stop["kind"], stop["reason"] = STOP_KINDS.get(reason), gdb.frame_stop_reason_string(reason)
                stop["frame"] = describe_frame(frame)
        try:
            return self._session.request("end", stop=stop)
        except gdb.error:
            return {}
