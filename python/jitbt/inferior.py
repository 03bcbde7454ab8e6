"""Tells the library what gdb knows about the selected process."""

from __future__ import annotations

import os
from typing import Any

import gdb

from .text import raw

MAPPINGS_HEADING_LINES = 4
REMOTE_PREFIX = b"target:"


def _output(command: str) -> bytes:
    try:
        return raw(lambda: gdb.execute(command, to_string=True))
    except gdb.error:
        return b""


def _setting(name: str) -> bytes:
    return raw(lambda: gdb.parameter(name))


def _local(path: bytes) -> bytes:
    return os.path.realpath(path) if path and not path.startswith(REMOTE_PREFIX) else b""


def _file_of(owner: Any) -> bytes:
    return _local(raw(lambda: owner.filename))


def debug_options() -> dict[str, Any]:
    """Where gdb's settings say to look for debug files: object.DebugOptions."""
    try:
        servers = gdb.parameter("debuginfod urls") if gdb.parameter("debuginfod enabled") == "on" else ""
    except RuntimeError:  # a gdb built without debuginfod
        servers = ""
    return {
        "sysroot": _local(_setting("sysroot")).decode(errors="replace"),
        "dirs": [folder for folder in _setting("debug-file-directory").decode(errors="replace").split(":") if folder],
        "servers": (servers or "").split(),
    }


def is_live() -> bool:
    connection = gdb.selected_inferior().connection
    return connection is not None and connection.type != "core"


def stops_at(signal: str) -> bool:
    """Whether gdb is set to stop at a signal, which the first column after its name says."""
    return _output(f"info signals {signal}").partition(signal.encode())[2].split()[:1] == [b"Yes"]


def describe() -> dict[str, Any]:
    """The facts of gdbplugin/facts.go."""
    process = gdb.selected_inferior()
    kind = process.connection.type if process.connection else None
    if kind == "native":
        return {"pid": process.pid}
    mappings = _output("info proc mappings")
    return {
        "foreignpid": process.pid,
        "mappings": mappings,
        "files": _output("info files") if len(mappings.splitlines()) <= MAPPINGS_HEADING_LINES else "",
        # Each line of this costs gdb a search of all sections, so the rest come from "info files".
        "sections": _output("maint info sections CODE") if kind == "core" else "",
        "segments": _output("info files") if kind == "core" else "",
        "auxv": _output("info auxv"),
        "sysroot": _local(_setting("sysroot")),
        "executable": _file_of(process.progspace),
        "objfiles": [_file_of(objfile) for objfile in gdb.objfiles()],
    }


def describe_files() -> dict[str, Any]:
    """The gdbFiles of gdbplugin/wrongfile.go."""

    def describe_one(objfile: Any) -> dict[str, Any]:
        name = raw(lambda: objfile.filename)
        is_program = name == raw(lambda: objfile.progspace.filename)
        return {"name": name, "path": _local(name), "buildid": objfile.build_id or "", "isprogram": is_program}

    return {
        "programtext": next((line for line in _output("info files").split(b"\n") if line.endswith(b" is .text")), b""),
        "objfiles": [describe_one(objfile) for objfile in gdb.objfiles() if objfile.owner is None],
    }
