package live

import (
	"fmt"
	"testing"

	"golang.org/x/sys/unix"
	"pgregory.net/rapid"

	"github.com/jitbt/jitbt/internal/target"
)

// line writes a sleep as the kernel does.
func (s sleep) line() string {
	text := fmt.Sprint(s.call)
	if s.call != noCall {
		for _, arg := range s.args {
			text += fmt.Sprintf(" %#x", uint64(arg))
		}
	}
	return text + fmt.Sprintf(" %#x %#x\n", uint64(s.sp), uint64(s.pc))
}

func TestSleepsAreParsed(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		word := func() target.Addr { return target.Addr(rapid.Uint64().Draw(t, "word")) }
		want := sleep{call: rapid.IntRange(noCall, 500).Draw(t, "call"), sp: word(), pc: word()}
		for i := range want.args {
			if want.call != noCall {
				want.args[i] = word()
			}
		}
		if got, ok := parseSleep(want.line()); !ok || got != want {
			t.Errorf("got %+v, %v for %q", got, ok, want.line())
		}
	})
	for _, line := range []string{"", "running", "1 0x2 0x3 0x4", "x 0x1 0x2", "-1 0x1 pc"} {
		if got, ok := parseSleep(line); ok {
			t.Errorf("got %+v for %q", got, line)
		}
	}
}

func TestCallsThatEndedEarly(t *testing.T) {
	for _, test := range []struct {
		sleep
		result      int64
		woken, want bool
	}{
		{sleep{call: unix.SYS_WRITE, args: [6]target.Addr{2: 9}}, 9, true, false},
		{sleep{call: unix.SYS_SENDFILE, args: [6]target.Addr{3: 9}}, 5, false, true},
		{sleep{call: unix.SYS_GETRANDOM, args: [6]target.Addr{1: 9}}, 5, false, true},
		{sleep{call: unix.SYS_RECVFROM, args: [6]target.Addr{2: 9}}, 5, true, false},
		{sleep{call: unix.SYS_RECVFROM, args: [6]target.Addr{2: 9, 3: unix.MSG_WAITALL}}, 5, true, true},
		{sleep{call: unix.SYS_WRITEV}, 5, true, true},
		{sleep{call: unix.SYS_WRITEV}, 5, false, false},
		{sleep{call: unix.SYS_WRITEV}, -512, true, false}, // ERESTARTSYS
		{sleep{call: unix.SYS_SEMOP}, -int64(unix.EINTR), true, true},
		{sleep{call: noCall}, -int64(unix.EINTR), false, false},
	} {
		if got := test.endedEarly(target.Addr(test.result), test.woken); got != test.want {
			t.Errorf("got %v for %+v", got, test)
		}
	}
}

func FuzzSleep(f *testing.F) {
	f.Add("1 0x1 0x7f00 0x3d0901 0x0 0x0 0x0 0x7ffc10 0x7f1350")
	f.Add("-1 0x7ffc10 0x401000")
	f.Fuzz(func(t *testing.T, line string) {
		s, ok := parseSleep(line)
		if again, _ := parseSleep(s.line()); ok && (again.call != s.call || again.sp != s.sp || again.pc != s.pc) {
			t.Errorf("%q is %+v, and then %+v", line, s, again)
		}
	})
}
