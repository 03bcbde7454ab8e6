"""The "set jitbt" and "show jitbt" commands."""

from __future__ import annotations

import gdb

from .session import Session


class Prefix(gdb.Command):
    """jitbt's settings."""

    def __init__(self, verb: str) -> None:
        super().__init__(f"{verb} jitbt", gdb.COMMAND_STACK, gdb.COMPLETE_COMMAND, True)
        self._verb = verb

    def invoke(self, argument: str, from_tty: bool) -> None:
        if argument:
            raise gdb.GdbError(f'jitbt: no setting "{argument}"; see "help {self._verb} jitbt"')
        gdb.execute("show jitbt guess")


class Guess(gdb.Parameter):
    """When on, a frame of generated code that nothing describes is passed by a checked guess, and marked.
    When off, the stack stops there."""

    set_doc = "Set whether to guess the callers of undescribed generated code."
    show_doc = "Show whether to guess the callers of undescribed generated code."

    def __init__(self, session: Session) -> None:
        super().__init__("jitbt guess", gdb.COMMAND_STACK, gdb.PARAM_BOOLEAN)
        self.value = session.guess
        self._session = session

    def get_set_string(self) -> str:
        self._session.guess = self.value
        self._session.start_over()
        return ""

    def get_show_string(self, value: str) -> str:
        return f"Guessing the callers of undescribed generated code is {value}."


def register(session: Session) -> None:
    Prefix("set")
    Prefix("show")
    Guess(session)
