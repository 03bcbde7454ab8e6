"""The queries and the hook by which the library gives gdb symbols (gdbplugin/symbols.go)."""

from __future__ import annotations

import contextlib
import functools
import os
import sys
import traceback
from typing import Any, Iterator

import gdb

from .session import Session, selected_thread
from .text import printable, raw

# gdb is in the middle of making frames, or the library of its own work, when these are on Python's stack.
UNSAFE_CALLERS = {"_execute_unwinders", "execute_frame_filters", "_query"}
# Any other outermost function is a callback of gdb's, such as a pretty-printer.
SAFE_ROOTS = {"<module>", "invoke"}


def _is_between_commands() -> bool:
    callers = [frame.f_code.co_name for frame, _ in traceback.walk_stack(sys._getframe())]
    return callers[-1] in SAFE_ROOTS and UNSAFE_CALLERS.isdisjoint(callers)


class Hook(gdb.Command):
    """Tell jitbt that one of gdb's commands is running. Only jitbt's own hooks have a use for this."""

    def __init__(self, session: Session, unwinder: gdb.unwinder.Unwinder) -> None:
        super().__init__("maintenance jitbt", gdb.COMMAND_MAINTENANCE)
        self._session = session
        self._unwinder = unwinder

    def invoke(self, argument: str, from_tty: bool) -> None:
        try:
            # Every step comes here, and one in native code must cost next to nothing.
            if argument == "before_stop" and gdb.newest_frame().pc() in self._session.native_pcs:
                return
            if _is_between_commands() and (self._unwinder.enabled or argument == "before_displaying"):
                self._session.event(argument.encode())
        except gdb.error:
            return


@contextlib.contextmanager
def _same_selection() -> Iterator[None]:
    """gdb drops its frames when its symbols change."""
    frame = None
    with contextlib.suppress(gdb.error):
        thread = selected_thread()
        if thread is not None and thread.is_stopped() and gdb.selected_frame().level() > 0:
            frame = gdb.selected_frame()

    def select(_event: object = None) -> None:
        if frame is not None:
            with contextlib.suppress(gdb.error):
                frame.select()

    # A removal gives this event just before gdb works out a breakpoint at "*$pc" again.
    gdb.events.clear_objfiles.connect(select)
    try:
        yield
    finally:
        gdb.events.clear_objfiles.disconnect(select)
        select()


def mark_stack_switches(session: Session, objfile: Any) -> None:
    """Give gdb the debug file of gdbplugin/stack_switches.go, if one of its files needs that."""
    # With two debug files, gdb would find an address in the sections of the wrong one.
    if objfile.owner is not None or any(other.owner == objfile for other in gdb.objfiles()):
        return
    with contextlib.suppress(gdb.error, KeyboardInterrupt):
        path = session.request("switch marks", text=raw(lambda: objfile.filename))
        if path:
            objfile.add_separate_debug_file(path)
            objfile.jitbt_marked = True


class SymbolQueries:
    _session: Session

    def walk_state(self) -> bytes:
        thread = selected_thread()
        if thread is None:
            return b"none"
        if thread.is_running():
            return b"running"
        gdb.newest_frame()  # has gdb ask the unwinder, if it has just changed threads
        return b"stopped"

    def add_symbols(self, path: str) -> None:
        with _same_selection():
            gdb.execute(f"add-symbol-file {path}", to_string=True)

    def remove_symbols(self, path: str) -> None:
        if any(raw(functools.partial(getattr, objfile, "filename")) == path.encode() for objfile in gdb.objfiles()):
            with _same_selection():
                gdb.execute(f"remove-symbol-file {path}", to_string=True)

    def point_list(self, address: int, line: int) -> None:
        """gdb has no command for this, but "list" goes on after the last line that it has listed."""
        first = max(line - (gdb.parameter("listsize") or line * 2) // 2, 1)
        for place in f"*{address}", first - 1 or 2:
            gdb.execute(f"with listsize 1 -- list {place}", to_string=True)
        if first == 1:  # only a search goes back there, and it sets $_
            last_address = gdb.convenience_variable("_")
            gdb.execute("reverse-search ^", to_string=True)
            gdb.set_convenience_variable("_", last_address)

    def source_file(self) -> bytes:
        """The selected frame's, if gdb has found it."""
        symtab = gdb.selected_frame().find_sal().symtab
        path = raw(symtab.fullname) if symtab else b""
        return path if os.path.isfile(path) else b""

    def describe_address(self, address: int) -> bytes:
        return raw(lambda: gdb.format_address(address))

    def dwarf_at(self, address: int) -> dict[str, bool]:
        symtab = gdb.find_pc_line(address).symtab
        return {"found": symtab is not None, "marked": symtab is not None and hasattr(symtab.objfile, "jitbt_marked")}

    def language(self) -> bytes:
        return raw(gdb.current_language)

    def printable(self, text: str) -> bytes:
        return printable(text).encode()

    def commands_waiting(self) -> bool:
        return self._session.commands.waiting

    def breakpoints(self) -> list[dict[str, bytes]]:
        return [self._describe_breakpoint(each) for each in gdb.breakpoints()]

    def _describe_breakpoint(self, point: Any) -> dict[str, bytes]:
        facts = {"location": raw(lambda: point.location)}
        if facts["location"].startswith(b"*") and point.locations:
            facts["address"] = self.describe_address(point.locations[0].address)
        return facts

    def post_event(self, name: str) -> None:
        gdb.post_event(functools.partial(self._session.pass_on, name.encode()))
