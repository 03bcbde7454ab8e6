"""Lets gdb print a script argument, of which we have only the text.

gdb prints nothing but its own values, and shortens strings to "...". So each text gets a ticket:
a number of a type that no program has, which a pretty-printer turns back into the text.
"""

from __future__ import annotations

import itertools

import gdb

TICKET_BITS = 24
# An IDE may ask for a value long after it was listed.
KEPT_TEXTS = 1 << 16

_tickets = itertools.count()
_texts: dict[int, str] = {}
_types: dict[gdb.Architecture, gdb.Type] = {}


class Name(str):
    """Stands for a symbol. A frame filter may give a string, but gdb's DAP server asks it for this."""

    @property
    def print_name(self) -> str:
        return self


class Variable:
    """What a frame filter gives gdb for a variable. gdb's own SymValueWrapper differs between versions."""

    def __init__(self, symbol: gdb.Symbol | str, value: gdb.Value | None = None) -> None:
        self._symbol: gdb.Symbol | str = Name(symbol) if isinstance(symbol, str) else symbol
        self._value = value

    def symbol(self) -> gdb.Symbol | str:
        return self._symbol

    def value(self) -> gdb.Value | None:
        return self._value


class Printer:
    def __init__(self, ticket: int) -> None:
        self._text = _texts.get(ticket, "<unavailable>")

    def to_string(self) -> str:
        return self._text


def jitbt_arguments(value: gdb.Value) -> Printer | None:
    return Printer(int(value)) if value.type in _types.values() else None


def as_value(text: str, architecture: gdb.Architecture) -> gdb.Value:
    if architecture not in _types:
        if not _types:
            gdb.pretty_printers.append(jitbt_arguments)
        _types[architecture] = architecture.integer_type(TICKET_BITS, False)
    ticket = next(_tickets) % (1 << TICKET_BITS)
    _texts[ticket] = text
    _texts.pop((ticket - KEPT_TEXTS) % (1 << TICKET_BITS), None)
    return gdb.Value(ticket).cast(_types[architecture])
