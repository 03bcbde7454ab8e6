"""Python's own account of variables and values, in the notation of docs/cpython.md.

A program calls `reflect()` and then stops, before any variable changes. The command pyvariables reads the result.
"""

import collections
import enum
import inspect
import json
import os
import re
import sys
import types
import weakref
from collections.abc import Iterator
from typing import Any

from oracle import ESCAPES, STAR_FLAGS, type_name

MAX_CHARS, MAX_BITS = 200, 14 << 10
GETTER, ABSENT = object(), object()
SEQUENCES = (list, tuple, set, frozenset, collections.deque)
PROXIES = (weakref.ProxyType, weakref.CallableProxyType)
# The fields that types in C expose, from their documentation.
NATIVE_FIELDS = {
    BaseException: ["args"],
    OSError: ["errno", "strerror", "filename", "filename2"],
    collections.defaultdict: ["default_factory"],
    complex: ["real", "imag"],
    range: ["start", "stop", "step"],
    slice: ["start", "stop", "step"],
    re.Pattern: ["pattern", "flags", "groups"],
    type(sys.version_info): ["major", "minor", "micro", "releaselevel", "serial"],
}


def quote(text: str, plain_below: int) -> str:
    def escape(c: str) -> str:
        return ESCAPES.get(c) or (c if c.isprintable() and ord(c) < plain_below else f"\\x{ord(c):02x}")

    return '"' + "".join(map(escape, text[:MAX_CHARS])) + '"' + "..." * (len(text) > MAX_CHARS)


def whole(value: Any) -> str | None:
    """Write a value that is shown without parts."""
    kind = type(value)
    if value is GETTER:
        return "<getter>"
    if kind in PROXIES:
        return f"<weakproxy to {value.__class__.__name__}>"
    if kind is weakref.ref:
        return "<dead weakref>" if value() is None else f"<weakref to {type_name(type(value()))}>"
    if kind is int and value.bit_length() > MAX_BITS:
        return f"<int of {value.bit_length()} bits>"
    if value is None or kind in (bool, int, float):
        return repr(value)
    if isinstance(value, enum.Enum):
        return f"<{kind.__name__}.{value.name}: {whole(value.value)}>"
    if isinstance(value, str):
        return quote(value, sys.maxunicode)
    if isinstance(value, (bytes, bytearray)):
        return "bytearray " * isinstance(value, bytearray) + "b" + quote(value.decode("latin-1"), 128)
    if isinstance(value, type):
        return f"<class {type_name(value)}>"
    words = {
        types.ModuleType: "module",
        types.FunctionType: "function",
        types.MethodType: "bound method",
        types.BuiltinFunctionType: "built-in function",
    }
    return f"<{words[kind]} {value.__name__}>" if kind in words else None


def fields(value: Any) -> Iterator[tuple[str, Any]]:
    names = list(getattr(value, "_fields", ()))
    for base in reversed(type(value).__mro__):
        names += NATIVE_FIELDS.get(base, sorted(vars(base).get("__slots__", ())))
    for name in names + list(getattr(value, "__dict__", ())):
        if isinstance(inspect.getattr_static(type(value), name, None), property):
            yield name, GETTER
        elif not name.startswith("__") and (held := getattr(value, name, ABSENT)) is not ABSENT:
            yield name, held


def show(value: Any, depth: int, elements: int, within: tuple[int, ...] = ()) -> str:
    if text := whole(value):
        return text
    name, parts = type_name(type(value)), [(f"{field} = ", held) for field, held in fields(value)]
    heading = name
    if isinstance(value, (int, float)):
        heading += f"({value.real!r})"
        if not parts:
            return heading
    elif isinstance(value, (dict, *SEQUENCES)) and not hasattr(value, "_fields") and value is not sys.version_info:
        heading += f"({len(value)})"
        first = [item for item, _ in zip(value, range(elements + 1), strict=False)]
        parts[:0] = [(f"[{show(key, 1, 4)}] = ", value[key]) if isinstance(value, dict) else ("", key) for key in first]
    elif not parts:
        return f"<{name} object>"
    if id(value) in within:
        return f"<circular {name}>"
    room = elements if depth else 0
    more = len(parts) > room
    shown = [label + show(held, depth - 1, elements, (*within, id(value))) for label, held in parts[:room]]
    return heading + " {" + ", ".join(shown) + "..." * more + "}"


def variables(frame: types.FrameType, elements: int) -> dict[str, str]:
    code = frame.f_code
    count = code.co_argcount + code.co_kwonlyargcount + sum(bool(code.co_flags & flag) for flag in STAR_FLAGS)
    is_function = code.co_flags & inspect.CO_OPTIMIZED
    found = dict.fromkeys(code.co_varnames[:count], "<unbound>")
    for name, value in frame.f_locals.items():
        if is_function or not re.fullmatch("__.+__", name):
            found[name] = show(value, 1, elements)
    return found


def reflect(*paths: str, frames: list[types.FrameType] | None = None) -> bytes:
    """Describe the caller's stack, or these frames, and what each path is in the first."""
    frame: types.FrameType | None = sys._getframe(1)
    if frames is None:
        frames = []
        while frame:
            frames.append(frame)
            frame = frame.f_back
    # Reflection makes objects, such as an instance's dict, that the program must be seen without.
    if os.fork() == 0:
        account = {
            "calls": [
                {"function": f.f_code.co_name, "json": variables(f, 20), "gdb": variables(f, 200)} for f in frames
            ],
            "paths": {path: show(eval(path, frames[0].f_globals, dict(frames[0].f_locals)), 20, 200) for path in paths},
        }
        with open("reflected.json", "w") as file:
            json.dump(account, file)
        os._exit(0)
    if os.wait()[1]:
        os._exit(1)
    return b"reflected\n"
