// Package testsuite runs the built product under real gdb on real runtimes.
//
// A test is a testscript file in testdata/TOPIC. Programs that several scripts
// use are in programs. Tests named TestGDB* are run again under other versions
// of gdb. Pass -count=1, since the test cache sees neither the build nor gdb.
// The environment sets:
//
//	JITBT_BUILD    the build folder (default ../build)
//	JITBT_GDB      the gdb to run (default gdb)
//	JITBT_REQUIRE  1 makes a missing tool a failure, not a skip; so does CI=true
//
// # Adding a topic
//
// Write one file, TOPIC_test.go, with a Go test that calls runScripts. From init,
// it may add to commands, to shorthands and, for stack -trace, to dialects; it
// documents what it adds. spidermonkey_test.go is an example.
//
// # Commands
//
// Scripts see $BUILD, $JITBT (the command), $PLUGIN (the file to source), $GDB and
// $PROGRAMS, and have these commands beside testscript's own. Any Python error in
// gdb's output fails the test, and so does a gdb that dies or hangs.
//
//	need TOOL...
//		Skip the script unless the tools are installed.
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
//		least FUNCTION, and says why it stops.
//	allstacks
//		Check that thread apply all bt agrees with jitbt bt --all, and that every
//		stack is complete. The script frames of all threads are stdout.
//	returns COUNT
//		Check the registers of the native callers of COUNT entry frames, by running
//		to each return.
//	unharmed COMMANDS ARG...
//		Feed the file COMMANDS to gdb with and without the plugin, and require the
//		same bytes but for process ids. They are stdout.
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
package testsuite
