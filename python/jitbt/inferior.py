"""Tells the library what gdb knows about the selected process."""

from __future__ import annotations

import os
from typing import Any

import gdb

REMOTE_PREFIX = "target:"


def _output(command: str) -> str:
    try:
        return gdb.execute(command, to_string=True)
    except (gdb.error, UnicodeError):
        return ""


def _local(path: str | None) -> str:
    return os.path.realpath(path) if path and not path.startswith(REMOTE_PREFIX) else ""


def debug_options() -> dict[str, Any]:
    """Where gdb's settings say to look for debug files: object.DebugOptions."""
    try:
        servers = gdb.parameter("debuginfod urls") if gdb.parameter("debuginfod enabled") == "on" else ""
    except RuntimeError:  # a gdb built without debuginfod
        servers = ""
    return {
        "sysroot": _local(gdb.parameter("sysroot")),
        "dirs": [folder for folder in (gdb.parameter("debug-file-directory") or "").split(":") if folder],
        "servers": (servers or "").split(),
    }


def is_live() -> bool:
    connection = gdb.selected_inferior().connection
    return connection is not None and connection.type != "core"


def stops_at(signal: str) -> bool:
    """Whether gdb is set to stop at a signal, which the first column after its name says."""
    return _output(f"info signals {signal}").partition(signal)[2].split()[:1] == ["Yes"]


def describe() -> dict[str, Any]:
    """The facts of gdbplugin/inferior.go."""
    process = gdb.selected_inferior()
    kind = process.connection.type if process.connection else None
    if kind == "native":
        return {"pid": process.pid}
    return {
        "foreignpid": process.pid,
        "mappings": _output("info proc mappings"),
        "sections": _output("maint info sections") if kind == "core" else "",
        "auxv": _output("info auxv"),
        "sysroot": _local(gdb.parameter("sysroot")),
        "executable": _local(process.progspace.filename),
        "objfiles": [_local(objfile.filename) for objfile in gdb.objfiles()],
    }
