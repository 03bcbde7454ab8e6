"""Shows the library's names for frames: in backtraces, and when the user selects one."""

from __future__ import annotations

import contextlib
import functools
import json
from typing import Any, Callable, Iterable, Iterator

import gdb
from gdb.FrameDecorator import FrameDecorator

from .arguments import Variable, as_value
from .session import Session
from .text import printable

# The reasons for which gdb itself prints no "Backtrace stopped".
QUIET_STOPS = gdb.FRAME_UNWIND_NO_REASON, gdb.FRAME_UNWIND_NULL_ID, gdb.FRAME_UNWIND_OUTERMOST
NO_CODE = gdb.DUMMY_FRAME, gdb.SIGTRAMP_FRAME
VARIABLES = gdb.SYMBOL_LOC_STATIC, gdb.SYMBOL_LOC_REGISTER, gdb.SYMBOL_LOC_LOCAL, gdb.SYMBOL_LOC_COMPUTED

GDB_ALONE: list[dict[str, Any]] = [{"title": "", "native": True}]

_parse = functools.lru_cache(maxsize=1024)(json.loads)


def calls_in(session: Session, frame: gdb.Frame) -> list[dict[str, Any]]:
    """The calls that a runtime has in a frame, innermost first."""
    frame.type()  # has gdb ask the unwinder, if it has not yet
    pc = frame.pc()
    if pc in session.native_pcs:
        return []
    text = session.library.calls(frame.level(), pc)
    session.check_interruption()
    return list(_parse(text)) if text else []


def _why_inner(session: Session, frame: gdb.Frame) -> str | None:
    """gdb takes a frame that lies below its callee for damage, though a change of stacks has the same look."""
    try:
        if not session.request("changes-stack", frame=session.place(frame)):
            return None
    except gdb.error:
        return None
    if session.harmless(frame.name) == "main" and not gdb.parameter("backtrace past-main"):
        return ""
    return 'gdb cannot go on from a stack at a lower address; "jitbt bt" shows the rest'


class Shown(FrameDecorator):
    """A line of a filtered backtrace."""

    follows_gap = False

    def __init__(self, base: FrameDecorator, session: Session, ends_frame: bool = True) -> None:
        super().__init__(base)
        self._session = session
        self._ends_frame = ends_frame

    def elided(self) -> None:
        # gdb prints no "Backtrace stopped" line under a filter. It asks this just after it has
        # printed the frame, which is the place for it.
        frame = self.inferior_frame()
        reason = frame.unwind_stop_reason()
        is_quiet = reason in QUIET_STOPS
        # A stack with a gap is not whole, even if it reaches main.
        if not self._ends_frame or (is_quiet and not (self.follows_gap and frame.older() is None)):
            return
        try:
            text = self._session.request("stop", frame=self._session.place(frame))
        except gdb.error:
            text = None
        if text is None and reason == gdb.FRAME_UNWIND_INNER_ID:
            text = _why_inner(self._session, frame)
        if text is None and not is_quiet:
            unreadable = reason == gdb.FRAME_UNWIND_MEMORY_ERROR
            text = "cannot access memory" if unreadable else gdb.frame_stop_reason_string(reason)
        if text:
            gdb.write(printable(f"Backtrace stopped: {text}\n"))


class NativeFrame(Shown):
    """Stands in for gdb's default decorator, which changes a native frame, and fails on names that it cannot decode."""

    def function(self) -> str | int:
        frame = self.inferior_frame()
        if frame.type() in NO_CODE:
            return super().function()
        return self._session.harmless(frame.name) or "??"

    def filename(self) -> str | None:
        return self._session.harmless(super().filename) or None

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
        name = self._session.harmless(lambda: symbol.print_name)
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
    def __init__(self, base: FrameDecorator, session: Session, call: dict[str, Any], ends_frame: bool) -> None:
        super().__init__(base, session, ends_frame)
        self._call = call

    def function(self) -> str:
        return printable(self._call["title"])

    def filename(self) -> str | None:
        return printable(self._call.get("file", "")) or None

    def line(self) -> int | None:
        return self._call.get("line")

    def frame_args(self) -> list[Variable]:
        architecture = self.inferior_frame().architecture()
        args = self._call.get("args", ())
        return [Variable(printable(name), as_value(printable(text), architecture)) for name, text in args]

    def frame_locals(self) -> None:
        return None


def _until_error(session: Session, frames: Iterable[FrameDecorator]) -> Iterator[FrameDecorator]:
    """What gdb fails at ends the backtrace, as it would without a filter, and is no Python error."""
    try:
        yield from frames
    except gdb.error as problem:
        gdb.write(f"Backtrace stopped: {session.harmless(problem.__str__)}\n")


class Filter:
    def __init__(self, session: Session, unwinder: gdb.unwinder.Unwinder) -> None:
        self.name = "jitbt"
        self.priority = 1000  # first, so that other filters see our frames
        self._session = session
        self._unwinder = unwinder
        self._wanted = True

    @property
    def enabled(self) -> bool:
        """Any enabled filter changes gdb's output, so this one is off in a process that has no need of it."""
        if not (self._wanted and self._unwinder.enabled):
            return False
        session = self._session
        try:
            active = session.catch_up() and session.request("active")
            session.follow_frame_arguments()
            session.give_notices()
        except gdb.error:
            return False
        return bool(active)

    @enabled.setter
    def enabled(self, wanted: bool) -> None:
        self._wanted = wanted

    def filter(self, frames: Iterable[FrameDecorator]) -> Iterator[FrameDecorator]:
        session = self._session
        session.may_be_interrupted = True
        follows_gap = False
        for base in _until_error(session, frames):
            frame = base.inferior_frame()
            calls = GDB_ALONE
            with contextlib.suppress(gdb.error):
                calls = calls_in(session, frame) or calls
                if frame.older() is None:
                    calls = calls + (session.request("left over") or [])
            if calls[0].get("misnamed") and frame.type() == gdb.INLINE_FRAME:
                continue
            for index, call in enumerate(calls, 1):
                follows_gap = follows_gap or call["title"].startswith("<<gap>>")
                ends_frame = index == len(calls)
                shown = NativeFrame(base, session, ends_frame) if "native" in call else RuntimeCall(base, session, call, ends_frame)
                shown.follows_gap = follows_gap
                yield shown
        session.may_be_interrupted = False
        session.give_notices()


class Announcer:
    """Names a newly selected frame before the prompt, since "frame" and "up" ignore filters."""

    def __init__(self, session: Session) -> None:
        self._session = session
        self._announced: object = None
        # The next stop, or the next run, may be at the very same place.
        for event in gdb.events.stop, gdb.events.exited:
            event.connect(self._forget)

    def _forget(self, _event: object) -> None:
        self._announced = None

    def __call__(self) -> None:
        if not self._session.has_claimed:
            return
        try:
            if self._session.may_be_interrupted:
                self._session.open_selected()
            frame = gdb.selected_frame()
            place = self._session.place(frame)
            self._session.follow_frame_arguments()
            calls = calls_in(self._session, frame)
        except (gdb.error, KeyboardInterrupt):
            return
        selection = gdb.selected_inferior().num, place
        if selection != self._announced:
            self._announced = selection
            verb = "runs" if any("native" in call for call in calls) else "is"
            for call in (call for call in calls if "native" not in call):
                gdb.write(printable(f"jitbt: frame {place['level']} {verb} {call['text']}\n"))
