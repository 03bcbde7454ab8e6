"""Knows when a breakpoint's commands are waiting to run.

gdb.execute ends by running them. In the unwinder that kills gdb, and elsewhere it comes before the stop is reported.
"""

from __future__ import annotations

from typing import Any, Callable

import gdb

from .text import raw


class WaitingCommands:
    def __init__(self, tell: Callable[[bytes], None]) -> None:
        """Make it after other handlers of a stop are connected, so that it holds while they run."""
        self.waiting = False
        self._refused = False
        self._tell = tell
        self._hits: dict[int, int] = {}
        gdb.events.breakpoint_modified.connect(self._note_hit)
        # A hit need not lead to a stop. "cont" will not do, as a new thread gives it too.
        for event in gdb.events.stop, gdb.events.inferior_call, gdb.events.before_prompt, gdb.events.exited:
            event.connect(self._end)

    def refuse(self) -> None:
        """Raise if gdb.execute must not be called now."""
        if self.waiting:
            self._refused = True
            raise gdb.error("a breakpoint's commands are about to run")

    def _note_hit(self, point: Any) -> None:
        if raw(lambda: point.commands):
            self.waiting = self.waiting or point.hit_count > self._hits.get(point.number, 0)
            self._tell(b"commands_set")
        self._hits[point.number] = point.hit_count

    def _end(self, _event: object = None) -> None:
        refused, self.waiting, self._refused = self._refused, False, False
        if refused:
            self._tell(b"commands_refused")
