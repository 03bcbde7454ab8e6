"""Gives gdb the library's commands (gdbplugin/commands.go), and the setting."""

from __future__ import annotations

from typing import Any

import gdb

from .session import Session
from .text import printable


class Command(gdb.Command):
    def __init__(self, session: Session, spec: dict[str, Any]) -> None:
        self.__doc__ = spec["help"]
        completer = getattr(gdb, f"COMPLETE_{spec['completes']}")
        super().__init__(spec["name"], gdb.COMMAND_STACK, completer, completer == gdb.COMPLETE_COMMAND)
        self._session = session
        self._name = spec["name"]

    def invoke(self, argument: str, from_tty: bool) -> None:
        self.dont_repeat()
        try:
            self._session.request("command", command=self._name, words=gdb.string_to_argv(argument))
        except gdb.error as problem:
            raise gdb.GdbError(printable(f"jitbt: {problem}")) from None


class Guess(gdb.Parameter):
    """When on, a frame of generated code that nothing describes is passed by a checked guess, and marked.
    When off, the stack stops there."""

    set_doc = "Set whether to guess the callers of undescribed generated code."
    show_doc = "Show whether to guess the callers of undescribed generated code."

    def __init__(self, session: Session) -> None:
        super().__init__("jitbt guess", gdb.COMMAND_STACK, gdb.PARAM_BOOLEAN)
        self.value = True
        self._session = session

    def get_set_string(self) -> str:
        self._session.event(b"setting_changed")
        return ""

    def get_show_string(self, value: str) -> str:
        return f"Guessing the callers of undescribed generated code is {value}."


def register(session: Session) -> None:
    for spec in session.request("commands"):
        Command(session, spec)
    Guess(session)
