// Package cpython shows the calls of CPython, from 3.10 on.
//
// A Python call has no machine frame. Its frame lies in the heap, on a list that starts
// at a thread state, and one native call of the evaluation loop runs any number of them.
// Each such call keeps an anchor among its local variables, and so on the C stack:
//
//	_PyRuntime -> interpreter -> thread state -> frame   leaf()     heap
//	                  |next          |next       frame   branch()   heap
//	                                             ENTRY              C stack: the inner loop
//	                                             frame   <module>   heap
//	                                             ENTRY              C stack: the outer loop
//
// From 3.13 the anchor is an entry frame on that list, which ends the run before it. 3.11
// and 3.12 keep a second list of "cframes" on the C stack, each with its loop's innermost
// frame. 3.10 has one cframe for each frame, but no link between the two. runs.go reads all three.
//
// A thread has a state in each interpreter that it has entered, and the anchors put their
// runs in order. A frame names its code object and its instruction, which give the name, file
// and line. Its arguments are its first locals.
package cpython
