"""Keeps the library's idea of the process in step with gdb's."""

from __future__ import annotations

import contextlib
import json
from typing import Any, Callable

import gdb

from . import inferior
from .library import Frame, Library, to_json
from .sidefiles import SideFiles
from .text import printable, raw

WORD_MASK = (1 << 64) - 1
NO_STACK = 1 << 62  # a level above any that gdb asks about


def say(notice: str) -> None:
    gdb.write(printable(f"jitbt: {notice}\n"), gdb.STDERR)


def selected_thread() -> gdb.InferiorThread | None:
    try:
        return gdb.selected_thread()
    except SystemError:  # in non-stop mode a thread stays selected after its end
        raise gdb.error("the selected thread has exited; select another") from None


def frame_at(level: int) -> gdb.Frame | None:
    frame: gdb.Frame | None = gdb.newest_frame()
    while frame is not None and frame.level() != level:
        frame = frame.older()
    return frame


class Session:
    def __init__(self, library: Library) -> None:
        self.library = library
        # The level that gdb last asked the unwinder about.
        self.level = NO_STACK
        self.native_pcs: set[int] = set()
        self.has_claimed = False
        self.guess = True
        self.search: list[bytes] = []
        self.side_files = SideFiles()
        # Where Ctrl-C strikes, gdb goes on believing that the frame has no caller.
        self.may_be_interrupted = False
        self.why_unsupported = ""
        # Empty while the architecture is unsupported.
        self.registers: list[gdb.RegisterDescriptor | None] = []
        # The low 32 bits of some of those, such as ebp.
        self.halves: list[gdb.RegisterDescriptor | None] = []
        self.pc: gdb.RegisterDescriptor | None = None
        self.sp: gdb.RegisterDescriptor | None = None
        # The registers that every frame shares with the newest.
        self.constants: list[str] = []
        self.word: gdb.Type
        self.half_word: gdb.Type
        self._opened_for: object = None
        self._debug_options: object = None
        self._frame_arguments: object = None
        self._said: set[str] = set()

        events = gdb.events
        for event in events.cont, events.memory_changed, events.register_changed, events.inferior_call:
            event.connect(self.forget_stack)
        for event in events.exited, events.clear_objfiles, events.connection_removed:
            event.connect(self.forget_process)
        events.clear_objfiles.connect(self._note_exec)
        events.new_objfile.connect(self._forget_modules)
        events.free_objfile.connect(lambda _event: self._forget_modules(unloaded=True))
        events.stop.connect(self.give_notices)

    def forget_stack(self, _event: object = None) -> None:
        self.level = NO_STACK

    def forget_process(self, _event: object = None) -> None:
        self._opened_for = None
        self.has_claimed = False
        self._forget_modules()

    def _note_exec(self, _event: object) -> None:
        process = gdb.selected_inferior()
        is_native = process.pid and process.connection and process.connection.type == "native"
        if is_native and self.request("exec", pid=process.pid):
            self.side_files.of(process).clear()

    def _forget_modules(self, _event: object = None, unloaded: bool = False) -> None:
        self.level = NO_STACK
        self.native_pcs.clear()
        self.library.modules_changed(unloaded)

    def open(self, architecture: gdb.Architecture) -> bool:
        """Turn to the selected process, and return whether it is supported."""
        process = gdb.selected_inferior()
        identity = process.num, process.pid, architecture
        if identity != self._opened_for:
            self.forget_process()
            self._debug_options = inferior.debug_options()
            layout = self.request(
                "open",
                arch=architecture.name(),
                registers=[register.name for register in architecture.registers()],
                debug=self._debug_options,
                guess=self.guess,
                search=self.search,
                **self.side_files.of(process),
            )
            self.registers, self.pc, self.sp, self.why_unsupported = [], None, None, ""
            if layout:
                self.registers = [architecture.registers().find(name) for name in layout["names"]]
                self.halves = [architecture.registers().find(name) if name else None for name in layout["halves"]]
                self.pc, self.sp = self.registers[layout["pc"]], self.registers[layout["sp"]]
                self.constants = layout["constants"]
                self.word = architecture.integer_type(64, False)
                self.half_word = architecture.integer_type(32, False)
            else:
                self.why_unsupported = f"the {architecture.name()} architecture is not supported"
            self._opened_for = identity
        return bool(self.registers)

    def read_registers(self, frame: gdb.Frame | gdb.PendingFrame) -> list[int | None]:
        values: list[int | None] = []
        for register in self.registers:
            try:
                values.append(int(frame.read_register(register)) & WORD_MASK if register else None)
            except gdb.error:
                values.append(None)
        return values

    def read_constants(self, frame: gdb.PendingFrame) -> dict[str, gdb.Value]:
        values = {}
        for name in self.constants:
            try:
                value = frame.read_register(name)
                int(value)  # a value is read only when it is used
                values[name] = value
            except gdb.error:  # as in a core that lacks its note
                self.request("lacks", registers=[name])
        self.constants = list(values)
        return values

    def pack_registers(self, frame: gdb.Frame | gdb.PendingFrame) -> Frame:
        packed, known = Frame(), 0
        slots = packed.value
        for index, value in enumerate(self.read_registers(frame)):
            if value is not None:
                slots[index] = value
                known |= 1 << index
        packed.known = known
        return packed

    def new_stack(self, newest: gdb.Frame | gdb.PendingFrame) -> None:
        thread = selected_thread()
        self.library.new_stack(thread.ptid[1] if thread else 0, self.pack_registers(newest))

    def open_selected(self) -> bool:
        """Outside the unwinder: show the library the selected thread afresh, if it is supported."""
        if self._debug_options != inferior.debug_options():
            self.forget_process()
        thread = selected_thread()
        if thread is not None and thread.is_running():
            return self._open_running()
        selected = gdb.selected_frame().level()
        self.forget_stack()
        self.may_be_interrupted = False
        gdb.invalidate_cached_frames()  # and with them the selection
        newest = gdb.newest_frame()
        supported = self.open(newest.architecture())
        if supported and self.level == NO_STACK:
            self.new_stack(newest)
        (frame_at(selected) or newest).select()
        return supported

    def _open_running(self) -> bool:
        supported = self.open(gdb.selected_inferior().architecture())
        self.library.new_stack(0, Frame())
        # Some targets tell nothing while they run, so what is learnt now is not to be kept.
        self.forget_process()
        return supported

    def start_over(self) -> None:
        """Have the frames made again, as the rules for them have changed."""
        self.forget_process()
        # Without a stopped thread there are no frames to make.
        with contextlib.suppress(gdb.error):
            self.open_selected()

    def catch_up(self) -> bool:
        """Like open_selected, but keep gdb's frames if the library has seen them made.

        In non-stop mode, other threads may since have changed the memory that it has read.
        """
        if self._opened_for is None or self.level == NO_STACK or self.may_be_interrupted or gdb.parameter("non-stop"):
            return self.open_selected()
        gdb.newest_frame().type()  # has gdb ask the unwinder, if it has just changed threads
        return bool(self.registers)

    def follow_frame_arguments(self) -> None:
        """Tell the library how much of the program's data gdb shows. gdb has no event for a change."""
        setting = gdb.parameter("print frame-arguments")
        if setting != self._frame_arguments:
            self._frame_arguments = None  # in case the request is interrupted
            self.request("frame-arguments", setting=setting)
            self._frame_arguments = setting

    def check_interruption(self) -> None:
        """Raise what a callback raised, and drop all that was built on its failed read."""
        interruption, self.library.interruption = self.library.interruption, None
        if interruption is not None:
            self.forget_process()
            raise interruption if isinstance(interruption, KeyboardInterrupt) else gdb.error(str(interruption))

    def request(self, op: str, **fields: Any) -> Any:
        reply = self.library.request(to_json({"op": op, **fields}))
        self.check_interruption()
        answer = json.loads(reply)
        if "error" in answer:
            raise gdb.error(answer["error"])
        return answer["result"]

    def harmless(self, get: Callable[[], str | None]) -> str:
        """Ask gdb for a name that the target chose, and escape it as the library does its own."""
        name = raw(get)
        if name.isascii() and name.decode().isprintable():
            return name.decode()
        return printable(self.request("escape", text=name))

    def place(self, frame: gdb.Frame) -> dict[str, int]:
        return {"level": frame.level(), "pc": frame.pc(), "sp": int(frame.read_register("sp")) & WORD_MASK}

    def give_notices(self, _event: object = None) -> None:
        """Say, once each, what is unsupported. The unwinder cannot: gdb may be in mid-line."""
        notices = self.request("notices")
        for notice in [self.why_unsupported, *notices.get("texts", ())]:
            if notice and notice not in self._said:
                self._said.add(notice)
                say(notice)
        for signal, runtime in notices.get("signals", {}).items():
            if signal not in self._said and inferior.is_live():
                self._said.add(signal)
                if inferior.stops_at(signal):
                    say(f"{runtime} takes {signal} in normal work; to pass it on: handle {signal} nostop noprint pass")
