package sampler

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"unsafe"

	"golang.org/x/sys/unix"

	"github.com/jitbt/jitbt/internal/report"
	"github.com/jitbt/jitbt/internal/target"
	"github.com/jitbt/jitbt/internal/unwind"
)

// An erlangPlace is what the emulator says of an address. It is zero for one in no function.
type erlangPlace struct {
	function, file string
	line           int
}

// call runs a function of the emulator on the controlled thread, below the sp that is given, and puts its registers back.
func (t *tracee) call(function, sp target.Addr, args ...target.Addr) error {
	before := t.regs
	regs := before
	for i, reg := range []*uint64{&regs.Rdi, &regs.Rsi, &regs.Rdx, &regs.Rcx, &regs.R8, &regs.R9}[:len(args)] {
		*reg = uint64(args[i])
	}
	slot := sp&^15 - target.WordSize
	regs.Rip, regs.Rsp, regs.Rax = uint64(function), uint64(slot), 0
	_, err := unix.PtracePokeData(t.tid, uintptr(slot), binary.LittleEndian.AppendUint64(nil, before.Rip))
	if err = errors.Join(err, t.setRegisters(regs)); err != nil {
		return err
	}
	return errors.Join(t.runTo(target.Addr(before.Rip), slot), t.setRegisters(before))
}

func (t *tracee) setRegisters(regs userRegs) error {
	t.regs = regs
	if _, _, errno := unix.RawSyscall6(unix.SYS_PTRACE, unix.PTRACE_SETREGS, uintptr(t.tid), 0, uintptr(unsafe.Pointer(&t.regs)), 0, 0); errno != 0 {
		return errno
	}
	return nil
}

// placeOf asks the emulator, as its own traces do. The thread must be where it could call C.
func (s *erlangSampler) placeOf(pc target.Addr) (place erlangPlace, err error) {
	if place, known := s.places[pc]; known {
		return place, nil
	}
	const textSize, lineBits = 1024, 24
	text := s.foot() - 2*textSize
	format, info := text-64, text-128
	write := func(pattern string, args ...target.Addr) string {
		_, failed := unix.PtracePokeData(s.tid, uintptr(format), []byte(pattern+"\x00"))
		err = errors.Join(err, failed, s.call(s.symbols["erts_snprintf"], info, append([]target.Addr{text, textSize, format}, args...)...))
		written, _, _ := bytes.Cut(s.bytes(text, textSize), []byte{0})
		return string(written)
	}
	err = s.call(s.symbols["erts_lookup_function_info"], info, info, pc, 1)
	if name, location := s.word(info), uint32(s.word(info+16)); err == nil && name != 0 {
		place.function = write("%T:%T/%d", s.word(name), s.word(name+8), s.word(name+16)&0xff)
		if location != 0 {
			place.line = int(location & (1<<lineBits - 1))
			place.file, _ = strconv.Unquote(write("%T", s.word(s.word(info+24)+target.Addr(location>>lineBits)*target.WordSize)))
		}
	}
	s.places[pc] = place
	return place, err
}

func (s *erlangSampler) inFunction(pc target.Addr) (bool, error) {
	const startStubSize = 96
	place, err := s.placeOf(pc)
	return place.function != "" || pc-s.variable("beam_run_process") < startStubSize, err
}

// checkNames compares the functions and lines of a walk with the emulator's. Only an interrupted call may say that it has no line.
func (s *erlangSampler) checkNames(walk report.Stack, truth []erlangFrame) (misnamed, err error) {
	for i, frame := range walk.Frames {
		at := slices.IndexFunc(truth, func(f erlangFrame) bool { return f.pc == frame.PC })
		if at < 0 || !s.engine.Space.IsGenerated(frame.PC) {
			truth = truth[at+1:]
			continue // a false pc counts for itself
		}
		own, call := truth[at], frame.Calls[len(frame.Calls)-1]
		truth = truth[at+1:]
		var shown erlangPlace
		if call.Kind == "erlang" {
			shown = erlangPlace{call.Function, call.File, call.Line}
		}
		var wants []erlangPlace
		for _, exact := range []bool{false, true} {
			if pc := own.pc - 1; exact == own.exact || own.either {
				if exact {
					pc++
				}
				want, err := s.placeOf(pc)
				if err != nil {
					return nil, err
				}
				if i == 0 && shown.line == 0 && call.IsUnsureOf(unwind.Line) {
					want.line = 0
				}
				wants = append(wants, want)
			}
		}
		if !slices.Contains(wants, shown) && (call.Kind != "trampoline" || !s.isTrampoline(own.pc)) {
			return fmt.Errorf("frame %d is %v, and the emulator says %v", i, shown, wants), nil
		}
	}
	return nil, nil
}
