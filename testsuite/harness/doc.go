// Package harness runs the built product under real gdb on real runtimes.
//
// Each runtime or front end has a folder testsuite/NAME. Its tests are testscript files in
// testdata/TOPIC, and the programs that they share are in programs. A script whose name ends
// in _amd64 is selected only there. Tests named TestGDB* are run again under other versions
// of gdb, and TestVersions* only by make test-versions. Pass -count=1, since the test cache
// sees neither the build nor gdb. The environment sets:
//
//	JITBT_BUILD    the build folder (default build, in the source tree)
//	JITBT_GDB      the gdb to run (default gdb)
//	JITBT_TOOLS    where set-up keeps other versions of the runtimes
//	JITBT_REQUIRE  1 makes every skip a failure; see package skip
//
// # Adding a runtime
//
// Make a folder with scripts in testdata/stacks, and one file NAME_test.go:
//
//	func TestMain(m *testing.M) { harness.Main(m) }
//	func TestLua(t *testing.T)  { harness.Run(t, "stacks") }
//
// For stack -trace, have the program print its own stack as [ParseTrace] reads it. From init,
// a folder may add to [Commands], [Shorthands] and [Dialects]; it documents what it adds.
//
// # Commands
//
// Scripts see $BUILD, $JITBT (the command), $PLUGIN (the file to source), $GDB, $ROOT (the
// source tree), $TESTSUITE and $PROGRAMS (their folder's). They have these commands beside
// testscript's own, of which skip and stop are not allowed. Any Python error in gdb's output
// fails the test, and so does a gdb that dies or hangs.
//
// To ask for what a script needs:
//
//	need TOOL...
//		Require that the tools are installed.
//	needroot
//		Require that it can act as other users.
//	needoverlay
//		Require, from here on, that programs/overlaid can run: root, with mount namespaces.
//
// To drive gdb:
//
//	gdb [-stock] [VAR=VALUE...] ARG...
//		Start gdb, with the plugin unless -stock. Later commands talk to it.
//	send COMMAND...
//		Type each command at the prompt. What gdb answers, errors included, is stdout.
//	runtoprint
//		Run or continue to the next write to standard output, and keep its text
//		in the file "printed".
//	interrupt
//		Continue, and stop the program once it has spent some CPU time.
//	reopen core|kernelcore|attach|gdbserver [COMMAND...]
//		Show the same stop to a new gdb, which first runs the commands. core leaves
//		the process as it is; gdbserver runs the program again, to its first print.
//	level VAR FUNCTION
//		Set $VAR to the number in bt of the innermost frame with that name.
//	perfmap VAR
//		Set $VAR to the path of the perf map of the launched process, or else of gdb's,
//		which is removed at the end.
//
// To check the stack in gdb:
//
//	stack [-trace] [-mi] WANT
//		Check the selected thread's whole stack: bt, jitbt bt and its JSON (and MI,
//		with -mi) agree, each pc is in executable memory, the last frame is the
//		program's entry point, and the frames match the file WANT. With -trace the
//		script frames also equal the runtime's own trace in "printed".
//	calls WANT
//		Like stack -trace, but WANT lists the script frames alone, so that one file
//		can serve every tier. They are stdout.
//	everyway [-kernelcore] [FLAG...]
//		Check that jitbt core and jitbt pid, given the flags, show the selected thread
//		as gdb does, with the right exit status. gdb lets go of the process, so only
//		reopen core, attach or gdbserver can follow. In a core, this checks that core.
//		-kernelcore ends the process for a core, where gcore's would be too big.
//	shortstack FUNCTION
//		Check that the stack is a part of the one that stack last saw, reaches at
//		least FUNCTION, and says why it stops. Calls may be left out only at a gap.
//	allstacks
//		Check that thread apply all bt agrees with jitbt bt --all, and that every
//		stack is complete. The script frames of all threads are stdout.
//	returns COUNT
//		Check the registers of the native callers of COUNT entry frames, by running
//		to each return.
//	chain NAME...
//		Check that the stack is complete and has just these frames. "..." stands
//		for one or more frames of the C library, and "signal" for a trampoline.
//	stepthrough
//		Step to the end of the current function, one instruction at a time. At each,
//		the stack must be the return addresses of the calls that were seen to run.
//	stepcalls CALLS
//		Step one instruction at a time until the last call in the file CALLS has run
//		and all have returned. The file names each call, in the order that they are
//		made, as bt should. At every instruction, bt and jitbt bt must show the calls
//		that were seen to be made and not to return, and each native caller of
//		generated code must have the registers that it had at its call. The script
//		lines that were passed through are stdout.
//	sameasstock COMMANDS ARG...
//		Feed the file COMMANDS to gdb with and without the plugin, and require the
//		same bytes but for process ids. They are stdout.
//
// To run the command:
//
//	jitbt [-exit STATUS] ARG...
//		Run the command, which must exit with that status, or 0.
//	release VAR
//		Have gdb let go of the process, which stays stopped, and set $VAR to its id.
//	abort CORE
//		Abort the selected thread, and give the kernel's core this name.
//	frames REPORT WANT...
//		Check that the JSON file REPORT has one thread for each WANT file, in order.
//	cutframes REPORT WHOLE COUNT
//		Check that REPORT's first stack says that it is cut short, and is the first
//		COUNT or more frames of WHOLE's.
//	setprinted
//		Set a variable for each line NAME VALUE in "printed".
//	green REPORT WANT...
//		Check the green threads in the JSON file REPORT. Variables in the WANT files
//		are expanded. They have a paragraph for each thread: a line with its id, state,
//		reason, objects in any order and "for" the thread that it waits for; then
//		its frames. A thread's state may be "absent". Others must be complete too.
//
// To look at a program that runs by itself:
//
//	launch PROGRAM ARG...
//		Start it with pipes that nobody reads or writes, and set $PID. Its standard
//		error is the file "printed".
//	asleep CALL [THREAD]
//		Wait until a thread, or that one, sleeps in that system call, and set $TID.
//	asleepstack [-trace] WANT
//		Check that jitbt pid completes every stack and does not wake $TID, and that
//		the thread's frames match WANT. With -trace the outer script frames must equal
//		the trace in "printed", and WANT lists what lies above them.
//	undisturbed
//		Check that $TID has not run since asleep.
//	finish [-exit STATUS] [BYTES]
//		End the program's input and read its output, which must be of that size.
//
// To check a stack from which a library's file is taken away:
//
//	keepwhole
//		Check the whole stack as stack does, but for its shape, and remember it.
//	gapframes REPORT WANT
//		Check that the first stack of the JSON file REPORT says that it is not complete, has
//		every script frame of the whole one, and no native frame that the whole one lacks.
//		WANT lists its innermost script frames and gaps. If its last line is "stops", the
//		stack ends with them, and otherwise at the whole one's root.
//	gapstack WANT
//		Like gapframes, for the selected thread, on which all of gdb's views must agree.
//
// # WANT files
//
// A WANT file has one frame on each line, innermost first. * stands for any text.
// A runtime's own frames and built-in functions are passed over unless listed.
//
//	...                    one or more native frames
//	main                   a native frame with this name
//	<<Entry>>              a frame of the runtime's own
//	leaf [ion]             a script frame
//	leaf [ion] app.js:6    a script frame at this place
//	leaf [ion] (n=3, s=*)  a script frame with these arguments, which follow any place
//	down [ion] x200        200 such frames
//	through C++            a shorthand for several lines; this one is SpiderMonkey's
package harness
