"""Gives gdb the callers of the frames that the library claims."""

from __future__ import annotations

from types import SimpleNamespace

import gdb
import gdb.unwinder

from .library import CLAIMED, NATIVE, OUT_OF_STEP, Frame
from .session import WORD_MASK, Session

# Functions are not inlined deeper than this.
MAX_INLINE_DEPTH = 64


def _frame_id(frame: Frame) -> SimpleNamespace:
    frame_id = SimpleNamespace(sp=gdb.Value(frame.cfa), pc=gdb.Value(frame.start))
    if frame.second_cfa:
        frame_id.special = gdb.Value(frame.second_cfa)
    return frame_id


def _inline_depth(pc: int) -> int:
    depth = -1
    block = gdb.block_for_pc(pc)
    while block is not None:
        depth += block.function is not None
        block = block.superblock
    return depth


class Unwinder(gdb.unwinder.Unwinder):
    def __init__(self, session: Session) -> None:
        super().__init__("jitbt")
        self._session = session
        self._answer = Frame()
        self._indexes: dict[int, list[int]] = {}

    def __call__(self, pending: gdb.PendingFrame) -> gdb.UnwindInfo | None:
        # This runs for every native frame, which must cost no more than reading its pc.
        session = self._session
        try:
            level = pending.level()
            if (level <= session.level or level < MAX_INLINE_DEPTH) and self._is_newest(pending, level):
                session.new_stack(pending.architecture(), pending)
            session.level = level
            if session.pc is None:
                return None
            pc = int(pending.read_register(session.pc))
            if pc in session.native_pcs:
                return None
            return self._unwind(pending, level, pc)
        except gdb.error:
            return None
        except KeyboardInterrupt:
            # Our walk may now be a step ahead of gdb's.
            session.note_interruption()
            raise

    def _is_newest(self, pending: gdb.PendingFrame, level: int) -> bool:
        """Whether gdb has begun anew, as it does with no event between the hits of a conditional breakpoint.

        gdb keeps inlined frames to itself, so the first level that we see need not be 0.
        """
        session = self._session
        if level <= session.level or pending.architecture() is not session.architecture:
            return True
        return session.pc is not None and _inline_depth(int(pending.read_register(session.pc))) >= level

    def _unwind(self, pending: gdb.PendingFrame, level: int, pc: int) -> gdb.UnwindInfo | None:
        session, answer = self._session, self._answer
        library = session.library
        verdict = library.claims(pc)
        if verdict == CLAIMED and session.sp is not None:
            sp = int(pending.read_register(session.sp)) & WORD_MASK
            verdict = library.unwind(level, pc, sp, False, answer)
            if verdict == OUT_OF_STEP:
                answer = session.read_registers(pending)
                verdict = library.unwind(level, pc, sp, True, answer)
        session.check_interruption()
        if verdict == NATIVE:
            session.native_pcs.add(pc)
        if verdict != CLAIMED:
            return None

        session.native_pcs.discard(answer.dead_end)
        word, values, known = session.word, answer.value, answer.known
        info = pending.create_unwind_info(_frame_id(answer))
        if known not in self._indexes:
            self._indexes[known] = [index for index in range(known.bit_length()) if known >> index & 1]
        for index in self._indexes[known]:
            register = session.registers[index]
            if register is not None:
                # Making a value from bytes is quicker than making one and casting it.
                contents = values[index].to_bytes(8, "little")
                info.add_saved_register(register, gdb.Value(contents, word))
                half = session.halves[index]
                if half is not None:
                    info.add_saved_register(half, gdb.Value(contents[:4], session.half_word))
        for name, constant in session.constants.items():
            info.add_saved_register(name, constant)
        return info
