"""Python's own account of a stack, as the command pycheck reads it.

A program stops with `os.write(1, trace())`, so that the stack is still the one that it describes.
"""

import sys

MAX_CHARS, MAX_BITS, MAX_ARGS = 48, 128, 16
STAR_FLAGS = (0x4, 0x8)
ESCAPES = {'"': '\\"', "\\": "\\\\", "\n": "\\n", "\t": "\\t"}


def type_name(cls: type) -> str:
    """Return the name that C code sees, which Python gives only in messages."""
    try:
        type.__getattribute__(cls, "absent")
    except AttributeError as error:
        return str(error).split("'")[1]
    raise AssertionError(cls)


def quote(text: str, plain_below: int) -> str:
    shown = "".join(
        ESCAPES.get(c) or (c if c.isprintable() and ord(c) < plain_below else f"\\x{ord(c):02x}")
        for c in text[:MAX_CHARS]
    )
    return f'"{shown}"' + "..." * (len(text) > MAX_CHARS)


def show(value: object) -> str:
    """Write a value as docs/arguments.md says."""
    kind = type(value)
    if isinstance(value, int) and kind is int and value.bit_length() > MAX_BITS:
        return f"<int of {value.bit_length()} bits>"
    if value is None or kind in (bool, int, float):
        return repr(value)
    if isinstance(value, str) and kind is str:
        return quote(value, sys.maxunicode)
    if isinstance(value, bytes) and kind is bytes:
        return "b" + quote(value.decode("latin-1"), 128)
    if isinstance(value, (tuple, list, dict)) and kind in (tuple, list, dict):
        return f"<{kind.__name__} of length {len(value)}>"
    if callable(value) and kind is type(show):
        return f"<function {value.__name__}>"
    if isinstance(value, type):
        return f"<class {type_name(value)}>"
    return f"<{type_name(kind)} object>"


def trace() -> bytes:
    """Describe the caller's stack: for each call its place, and then its arguments."""
    lines = []
    frame = sys._getframe().f_back
    while frame:
        code = frame.f_code
        count = code.co_argcount + code.co_kwonlyargcount + sum(bool(code.co_flags & flag) for flag in STAR_FLAGS)
        values = frame.f_locals if count else {}
        args = [f"{name}={show(values[name]) if name in values else '<unbound>'}" for name in code.co_varnames[:count]]
        if count > MAX_ARGS:
            args[MAX_ARGS:] = [f"...=<{count - MAX_ARGS} more>"]
        lines += [f"{code.co_name}@{code.co_filename}:{frame.f_lineno}:0\n", f"\t({', '.join(args)})\n"]
        frame = frame.f_back
    return "".join(lines).encode()
