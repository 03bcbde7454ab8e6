"""Keeps the perf maps and jitdumps that the user has loaded to the process that they are about."""

from __future__ import annotations

from typing import Any

import gdb


class SideFiles:
    def __init__(self) -> None:
        # By inferior number: a process id, which is 0 for the process to come, and the paths of each kind.
        self._loaded: dict[int, tuple[int, dict[str, list[bytes]]]] = {}
        gdb.events.exited.connect(self._drop)

    def of(self, process: gdb.Inferior) -> dict[str, list[bytes]]:
        """The process's own lists, to read or to add to."""
        pid, files = self._loaded.get(process.num, (0, {}))
        if pid not in (0, process.pid):
            files = {}
        self._loaded[process.num] = process.pid, files
        return files

    def _drop(self, event: Any) -> None:
        """The next process may have the same id, as the cores from a container do."""
        number = event.inferior.num
        if number in self._loaded and self._loaded[number][0] != 0:
            del self._loaded[number]
