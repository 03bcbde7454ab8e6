"""Gives gdb the library's commands (gdbplugin/commands.go), the setting and the convenience function."""

from __future__ import annotations

from typing import Any

import gdb

from .session import Session
from .text import printable, raw


class Command(gdb.Command):
    def __init__(self, session: Session, spec: dict[str, Any], repeats: bool) -> None:
        self.__doc__ = spec["help"]
        completer = getattr(gdb, f"COMPLETE_{spec['completes']}")
        super().__init__(spec["name"], gdb.COMMAND_STACK, completer, completer == gdb.COMPLETE_COMMAND)
        self._session = session
        self._name = spec["name"]
        self._repeats = repeats

    def invoke(self, argument: str, from_tty: bool) -> None:
        if not self._repeats:
            self.dont_repeat()
        try:
            self._session.request("command", command=self._name, words=gdb.string_to_argv(argument), line=argument)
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


class ScriptCallerIs(gdb.Function):
    """Check if the calling script function's name is equal to a string.

    Usage: $_script_caller_is (NAME [, NUMBER-OF-CALLS])

    NAME is as "bt" shows it, without the brackets. Native frames are passed over, so 1, the default,
    is the call that "jitbt up" would select. 0 is the selected call itself."""

    def __init__(self, session: Session) -> None:
        super().__init__("_script_caller_is")
        self._session = session

    def invoke(self, *arguments: gdb.Value) -> bool:
        if not 1 <= len(arguments) <= 2:
            raise gdb.GdbError("Usage: $_script_caller_is (NAME [, NUMBER-OF-CALLS])")
        try:
            name, depth = raw(arguments[0].string), int(arguments[1]) if arguments[1:] else 1
            return bool(self._session.request("script caller is", text=name, number=depth))
        except gdb.error as problem:
            raise gdb.GdbError(printable(f"jitbt: {problem}")) from None


def register(session: Session) -> None:
    commands = session.request("commands")
    for spec in commands["all"]:
        Command(session, spec, spec["name"] in commands["repeating"])
    ScriptCallerIs(session)
    Guess(session)
