"""The "jitbt" commands. gdb shows each class's docstring as its help."""

from __future__ import annotations

import os
from typing import Any

import gdb

from .session import Session, frame_at, selected_thread
from .text import printable, raw

SIDE_FILES = {"--perf-map": "perfMaps", "--jitdump": "jitdumps"}


class Prefix(gdb.Command):
    """Show stacks through JIT-compiled code.

    Plain "bt" already does. These commands do it faster, and tell how it was done."""

    def __init__(self) -> None:
        super().__init__("jitbt", gdb.COMMAND_STACK, gdb.COMPLETE_COMMAND, True)

    def invoke(self, argument: str, from_tty: bool) -> None:
        if argument:
            raise gdb.GdbError(f'jitbt: no command "{argument}"; see "help jitbt"')
        gdb.execute("help jitbt")


class Command(gdb.Command):
    name = ""
    completer = gdb.COMPLETE_NONE

    def __init__(self, session: Session) -> None:
        super().__init__(f"jitbt {self.name}", gdb.COMMAND_STACK, self.completer)
        self.session = session

    def invoke(self, argument: str, from_tty: bool) -> None:
        self.dont_repeat()
        try:
            gdb.write(printable(self.run(gdb.string_to_argv(argument))))
        except gdb.error as problem:
            raise gdb.GdbError(printable(f"jitbt: {problem}")) from None

    def run(self, words: list[str]) -> str:
        raise NotImplementedError

    def refuse(self, word: str) -> gdb.error:
        return gdb.error(f'unexpected "{word}"; see "help jitbt {self.name}"')

    def number(self, word: str) -> int:
        try:
            return max(-(1 << 31), min(int(word), 1 << 31))
        except ValueError:
            raise self.refuse(word) from None

    def open(self) -> None:
        if selected_thread() is None:
            raise gdb.error("no stack: there is no process or core")
        if not self.session.open_selected():
            raise gdb.error(self.session.why_unsupported)
        self.session.follow_frame_arguments()


class Backtrace(Command):
    """Print the whole stack, native and script frames together, much faster than "bt".
    Usage: jitbt bt [N | -N] [--all] [--green] [--script] [--json] [--values] [--search DIR]

      N, -N      only the innermost, or outermost, N calls
      --all      every thread
      --green    also the threads that a runtime schedules itself, such as Haskell's
      --script   script frames only
      --json     JSON, for programs to read
      --values   accepted as by "jitbt pid", but changes nothing
      --search   from now on, find a core's files by build id anywhere below DIR

    "set print frame-arguments" decides what is shown of arguments, in JSON too."""

    name = "bt"

    def run(self, words: list[str]) -> str:
        words = self._take_folders(words)
        flags = {word for word in words if word in ("--all", "--green", "--script", "--json", "--values")}
        counts = [self.number(word) for word in words if word not in flags]
        if len(counts) > 1 or counts == [0]:
            raise self.refuse(str(counts[-1]))
        self.open()
        selected = gdb.selected_thread()
        assert selected is not None
        threads = self._all_threads(selected) if "--all" in flags else [self._describe(selected)]
        piece = self.session.request(
            "bt",
            threads=threads,
            limit=sum(counts),
            scriptOnly="--script" in flags,
            json="--json" in flags,
            green="--green" in flags,
            running=any(thread.is_running() for thread in gdb.selected_inferior().threads()),
            headings="--all" in flags or "--green" in flags,
        )
        self.session.give_notices()
        while piece["more"]:
            gdb.write(printable(piece["text"]))
            piece = self.session.request("more")
        return str(piece["text"])

    def _take_folders(self, words: list[str]) -> list[str]:
        """Heed each --search, and return the other words."""
        others, rest = [], iter(words)
        for word in rest:
            flag, equals, value = word.partition("=")
            if flag != "--search":
                others.append(word)
                continue
            folder = os.path.expanduser(value if equals else next(rest, ""))
            if not os.path.isdir(folder):
                raise gdb.error(f'--search needs a folder, and "{folder}" is none')
            path = os.fsencode(os.path.abspath(folder))
            self.session.search = [*(old for old in self.session.search if old != path), path]
            self.session.start_over()
        return others

    def _describe(self, thread: gdb.InferiorThread) -> dict[str, Any]:
        """The thread must be the selected one, as its registers come from the newest frame."""
        _, lwp, tid = thread.ptid
        facts: dict[str, Any] = {"id": lwp or tid, "number": thread.num, "name": raw(lambda: thread.name)}
        try:
            facts["registers"] = self.session.read_registers(gdb.newest_frame())
        except gdb.error as problem:
            facts["problem"] = "the thread is running" if thread.is_running() else str(problem)
        return facts

    def _all_threads(self, selected: gdb.InferiorThread) -> list[dict[str, Any]]:
        frame = None if selected.is_running() else gdb.selected_frame()
        threads = []
        try:
            for thread in sorted(gdb.selected_inferior().threads(), key=lambda thread: thread.num):
                thread.switch()
                threads.append(self._describe(thread))
        finally:
            selected.switch()
            if frame is not None:
                frame.select()
        return threads


class Status(Command):
    """Show the runtimes that were found, and what is unsupported and why.
    Usage: jitbt status"""

    name = "status"

    def run(self, words: list[str]) -> str:
        if words:
            raise self.refuse(words[0])
        if selected_thread() is None:
            return "jitbt is loaded. There is no process or core yet.\n"
        if not self.session.open_selected():
            return f"Unsupported: {self.session.why_unsupported}\n"
        return str(self.session.request("status"))


class Explain(Command):
    """Show how a frame was unwound: the rule, the CFA, and where each register came from.
    Usage: jitbt explain [N]

    N is the frame's number in "bt". The default is the selected frame."""

    name = "explain"

    def run(self, words: list[str]) -> str:
        if len(words) > 1:
            raise self.refuse(words[1])
        self.open()
        level = self.number(words[0]) if words else gdb.selected_frame().level()
        frame = frame_at(level)
        if frame is None:
            raise gdb.error(f"there is no frame {level}")
        return str(self.session.request("explain", frame=self.session.place(frame)))


class Load(Command):
    """Load a frame descriptor, or a file in which a JIT has named its code.
    Usage: jitbt load [--perf-map | --jitdump] FILE

    A descriptor stays for all later runs; load it again after editing it.
    A perf map or jitdump holds for one process, and a live one's are found without this."""

    name = "load"
    completer = gdb.COMPLETE_FILENAME

    def run(self, words: list[str]) -> str:
        kind = SIDE_FILES.get(words[0]) if words else None
        paths = words[1:] if kind else words
        if not paths:
            raise gdb.error('a file is needed; see "help jitbt load"')
        if len(paths) > 1:
            raise self.refuse(paths[0] if paths[0].startswith("--") else paths[1])
        path = os.path.abspath(os.path.expanduser(paths[0].encode()))
        if kind:
            self.session.request("check side files", **{kind: [path]})
            self.session.side_files.of(gdb.selected_inferior()).setdefault(kind, []).append(path)
        else:
            self.session.request("descriptor", path=path)
        self.session.start_over()
        self.session.give_notices()
        return f"Loaded {self.session.request('escape', text=path)}\n"


class Version(Command):
    """Show jitbt's version.
    Usage: jitbt version"""

    name = "version"

    def run(self, words: list[str]) -> str:
        return f"jitbt {self.session.request('version')}\n"


class Help(Command):
    """List these commands, or describe one.
    Usage: jitbt help [COMMAND]"""

    name = "help"

    def run(self, words: list[str]) -> str:
        if len(words) > 1 or words and words[0] not in [command.name for command in COMMANDS]:
            raise self.refuse(words[-1])
        return gdb.execute(" ".join(["help jitbt", *words]), to_string=True)


COMMANDS = Backtrace, Status, Explain, Load, Version, Help


def register(session: Session) -> None:
    Prefix()
    for command in COMMANDS:
        command(session)
