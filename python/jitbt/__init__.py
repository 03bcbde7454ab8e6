"""The shim between gdb and jitbt's library. It translates, and decides nothing about frames."""

import contextlib

import gdb

from .text import say

OLDEST_GDB = 13

# The library that is in use, once there is one.
loaded = ""


def install(library_path: str) -> None:
    """Load the library and hook it into gdb, or say in one line why not."""
    global loaded
    major = "".join(c if c.isdigit() else " " for c in gdb.VERSION).split()[:1]
    if major and int(major[0]) < OLDEST_GDB:
        say(f"not loaded: gdb {gdb.VERSION} is too old; it needs {OLDEST_GDB} or later")
        return

    from . import commands, frames, library, queries, session, symbols, unwinder

    try:
        current = session.Session(library.Library(library_path))
    except (OSError, AttributeError) as problem:
        say(f"not loaded: {problem}")
        return
    current.library.queries = queries.Queries(current)
    hook = unwinder.Unwinder(current)
    gdb.unwinder.register_unwinder(None, hook, replace=True)
    gdb.frame_filters["jitbt"] = frames.Filter(current, hook)
    commands.register(current)
    symbols.Hook(current, hook)
    gdb.events.new_objfile.connect(lambda event: symbols.mark_stack_switches(current, event.new_objfile))
    for objfile in gdb.objfiles():
        symbols.mark_stack_switches(current, objfile)
    loaded = library_path
    with contextlib.suppress(gdb.error):
        gdb.newest_frame()  # if there is a process already, the library sees it before the next command


def decline(library_path: str) -> None:
    """Answer a later copy. Go's runtime cannot be unloaded, so the first stays; say so if that matters."""
    import filecmp

    with contextlib.suppress(OSError):
        if not filecmp.cmp(library_path, loaded, shallow=False):
            say(f"another build is already loaded, and stays: {loaded}; start gdb with -nx to use this one")
