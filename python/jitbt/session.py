"""Passes gdb's events and registers to the library, and keeps what the unwinder needs for each frame."""

from __future__ import annotations

import contextlib
import functools
import json
from typing import Any, Callable

import gdb

from .library import Frame, Library, to_json
from .text import printable, raw
from .waiting import WaitingCommands

WORD_MASK = (1 << 64) - 1
NO_STACK = 1 << 62  # a level above any that gdb asks about
EVENTS = (
    *("cont", "stop", "memory_changed", "register_changed", "inferior_call", "before_prompt"),
    *("new_objfile", "free_objfile", "clear_objfiles", "exited", "connection_removed", "breakpoint_created"),
)


def selected_thread() -> gdb.InferiorThread | None:
    try:
        return gdb.selected_thread()
    except SystemError:  # in non-stop mode a thread stays selected after its end
        raise gdb.error("the selected thread has exited; select another") from None


class Session:
    def __init__(self, library: Library) -> None:
        self.library = library
        # The level that gdb last asked the unwinder about.
        self.level = NO_STACK
        # Frames at these are gdb's own, without asking.
        self.native_pcs: set[int] = set()
        self.architecture: gdb.Architecture | None = None
        # Empty while the architecture is not supported.
        self.registers: list[gdb.RegisterDescriptor | None] = []
        # The low 32 bits of some of those, such as ebp.
        self.halves: list[gdb.RegisterDescriptor | None] = []
        self.pc: gdb.RegisterDescriptor | None = None
        self.sp: gdb.RegisterDescriptor | None = None
        # The registers that every frame shares with the newest.
        self._constant_names: list[str] = []
        self.constants: dict[str, gdb.Value] = {}
        self.word: gdb.Type
        self.half_word: gdb.Type
        for name in EVENTS:
            getattr(gdb.events, name).connect(functools.partial(self.pass_on, name.encode()))
        self.commands = WaitingCommands(self.pass_on)

    def pass_on(self, name: bytes, event: Any = None) -> None:
        # gdb would print what a handler raises as a Python error.
        with contextlib.suppress(gdb.error, KeyboardInterrupt):
            self.event(name, event.inferior.num if name == b"exited" else 0)

    def event(self, name: bytes, inferior: int = 0) -> None:
        self.library.event(name, inferior)
        self.check_interruption()

    def request(self, op: str, **fields: Any) -> Any:
        reply = self.library.request(to_json({"op": op, **fields}).encode())
        self.check_interruption()
        answer = json.loads(reply)
        if "error" in answer:
            raise gdb.error(answer["error"])
        return answer["result"]

    def check_interruption(self) -> None:
        """Raise what a callback raised."""
        interruption = self.library.interruption
        if interruption is not None:
            self.note_interruption()
            raise interruption if isinstance(interruption, KeyboardInterrupt) else gdb.error(str(interruption))

    def note_interruption(self) -> None:
        self.library.interruption, self.level = None, NO_STACK
        self.library.event(b"interrupted", 0)

    def new_stack(self, architecture: gdb.Architecture, newest: gdb.Frame | gdb.PendingFrame | None) -> None:
        """Turn the library to the selected thread, which has no frame if it is running."""
        if architecture is not self.architecture:
            self._use(architecture)
        process, thread = gdb.selected_inferior(), selected_thread()
        top = Frame() if newest is None else self.read_registers(newest)
        if self.library.new_stack(process.num, process.pid, thread.ptid[1] if thread else 0, top):
            self.native_pcs.clear()
        self.constants = {}
        if newest is not None:
            for name in self._constant_names:
                with contextlib.suppress(gdb.error):  # as in a core that lacks its note
                    value = newest.read_register(name)
                    int(value)  # a value is read only when it is used
                    self.constants[name] = value

    def _use(self, architecture: gdb.Architecture) -> None:
        self.architecture, self.registers, self.pc, self.sp, self._constant_names = None, [], None, None, []
        names = [register.name for register in architecture.registers()]
        layout = self.request("architecture", arch=architecture.name(), registers=names)
        if layout:
            self.registers = [architecture.registers().find(name) for name in layout["names"]]
            self.halves = [architecture.registers().find(name) if name else None for name in layout["halves"]]
            self.pc, self.sp = self.registers[layout["pc"]], self.registers[layout["sp"]]
            self._constant_names = layout["constants"]
            self.word = architecture.integer_type(64, False)
            self.half_word = architecture.integer_type(32, False)
        self.architecture = architecture

    def read_registers(self, frame: gdb.Frame | gdb.PendingFrame) -> Frame:
        packed, known = Frame(), 0
        slots = packed.value
        for index, register in enumerate(self.registers):
            try:
                if register is not None:
                    slots[index] = int(frame.read_register(register)) & WORD_MASK
                    known |= 1 << index
            except gdb.error:
                continue
        packed.known = known
        return packed

    def escaped(self, get: Callable[[], str | None]) -> str:
        """Ask gdb for a name that the target chose, and escape it as the library does its own."""
        name = raw(get)
        if name.isascii() and name.decode().isprintable():
            return name.decode()
        return printable(self.request("escape", text=name))
