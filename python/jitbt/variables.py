"""Lets gdb print a script variable, of which we have only the text.

gdb prints nothing but its own values, and shortens strings to "...". So each text gets a ticket:
a number of a type that no program has, which a pretty-printer turns back into the text.
"""

from __future__ import annotations

import functools
import itertools
import sys
from typing import Any, Callable, Iterator

import gdb

from .session import Session
from .text import printable

TICKET_BITS = 24
# An IDE may ask for a value long after it was listed.
KEPT_TEXTS = 1 << 16

_tickets = itertools.count()
_printers: dict[int, Printer] = {}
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


def ide_opens_values() -> bool:
    """Whether gdb is an IDE's debug adapter."""
    return "gdb.dap" in sys.modules


class Printer(getattr(gdb, "ValuePrinter", object)):  # type: ignore[misc]
    def __init__(self, text: str) -> None:
        self._text = text

    def to_string(self) -> str:
        return self._text


class ObjectPrinter(Printer):
    """The debug adapter asks for each child by its number. gdb's own printing would follow
    children() round every cycle, so that has none."""

    def __init__(self, text: str, count: int, fetch: Callable[[], list[Variable]]) -> None:
        super().__init__(text)
        self._count, self._fetch = count, fetch
        self._children: list[Variable] | None = None

    def children(self) -> Iterator[tuple[str, gdb.Value]]:
        return iter(())

    def num_children(self) -> int:
        return self._count

    def child(self, index: int) -> tuple[str, gdb.Value | None]:
        if self._children is None:
            self._children = self._fetch()
        return str(self._children[index].symbol()), self._children[index].value()


def jitbt_arguments(value: gdb.Value) -> Printer | None:
    if value.type not in _types.values():
        return None
    return _printers.get(int(value)) or Printer("<unavailable>")


def as_value(shown: str | Printer, architecture: gdb.Architecture) -> gdb.Value:
    if architecture not in _types:
        if not _types:
            gdb.pretty_printers.append(jitbt_arguments)
        _types[architecture] = architecture.integer_type(TICKET_BITS, False)
    ticket = next(_tickets) % (1 << TICKET_BITS)
    _printers[ticket] = Printer(shown) if isinstance(shown, str) else shown
    _printers.pop((ticket - KEPT_TEXTS) % (1 << TICKET_BITS), None)
    return gdb.Value(ticket).cast(_types[architecture])


def from_library(session: Session, architecture: gdb.Architecture, op: str, **fields: Any) -> list[Variable]:
    """Ask for a list of the shownVariable of gdbplugin/scopes.go."""
    variables = []
    for shown in session.request(op, **fields) or ():
        printer = Printer(printable(shown["text"]))
        if "handle" in shown:
            fetch = functools.partial(from_library, session, architecture, "parts", number=shown["handle"])
            printer = ObjectPrinter(printer.to_string(), shown["parts"], fetch)
        variables.append(Variable(printable(shown["name"]), as_value(printer, architecture)))
    return variables
