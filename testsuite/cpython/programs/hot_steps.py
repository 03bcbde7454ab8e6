"""A hot path in which each line first sets the argument `at` to its own number."""

# ruff: noqa: E701, E702, F841, SIM115
# fmt: off
write = open(1, "w", buffering=1).write


def leaf(at: int, x: float) -> float:
    at = 9; x = x * 1.5
    at = 10; x = abs(x)
    at = 11; return x * 0.5


def branch(at: int, x: float, text: str) -> None:
    at = 15; write(text)
    at = 16; x = x * x
    at = 17; x = leaf(8, x)
    at = 18; x = x + 1.0


def trunk(texts: list[str]) -> None:
    for text in texts: branch(14, 2.0, text)


# Only one call comes to the kernel, where a debugger would stop for each.
trunk([""] * 20000)
trunk(["", "here\n"])
trunk([""] * 2)
