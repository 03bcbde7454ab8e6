package layout

// promises describes what links a promise to those that await it, and what an error records.
type promises struct {
	// Async has instance types, as Type does.
	Async struct{ Function, Generator, Request, Reaction, Capability, FulfillJob, RejectJob Field }
	// A Reaction becomes the job that runs it, with a context in the place of OnRejected and its handler in that of OnFulfilled.
	Reaction struct{ Next, OnRejected, OnFulfilled, Promise Field }
	// Generator.Waiting is an async function's promise, or an async generator's first request.
	Generator struct{ Function, Offset, State, Waiting Field }
	// These lead to a promise, from a Request and from a Capability.
	RequestPromise, CapabilityPromise Field
	// BuiltinID is where the SharedFunctionInfo of a builtin has its number.
	BuiltinID Field

	// Thrown has instance types too.
	Thrown struct{ Error, Message, StackData, CallSite Field }
	// MessageArgument is what was thrown, and StackData the call sites or their text.
	MessageArgument, StackData Field
	CallSite                   struct{ Function, Offset, Flags Field }
	// A SiteRow is a call site that is no object, but a row of slots in the array.
	SiteRow struct{ Size, Function, Offset, Flags Field }
}

func (l *Layout) addPromises() {
	a, t, slot := &l.Async, &l.Thrown, l.SlotSize
	for _, row := range []struct {
		field *Field
		name  string
	}{
		{&a.Function, "JS_ASYNC_FUNCTION_OBJECT"}, {&a.Generator, "JS_ASYNC_GENERATOR_OBJECT"}, {&a.Request, "ASYNC_GENERATOR_REQUEST"},
		{&a.Reaction, "PROMISE_REACTION"}, {&a.Capability, "PROMISE_CAPABILITY"},
		{&a.FulfillJob, "PROMISE_FULFILL_REACTION_JOB_TASK"}, {&a.RejectJob, "PROMISE_REJECT_REACTION_JOB_TASK"},
		{&t.Error, "JS_ERROR"}, {&t.Message, "JS_MESSAGE_OBJECT"}, {&t.StackData, "ERROR_STACK_DATA"}, {&t.CallSite, "CALL_SITE_INFO"},
	} {
		l.add(row.field, row.name+"_TYPE")
	}
	// A version without a table is tried with the later place.
	moved := func(f *Field, name string, places ...int) {
		l.add(f, name, l.table.Of(places...), checked.GivesIf(places[len(places)-1], l.HasMetadata() && !l.HasTable()))
	}
	moved(&l.Reaction.Next, "PromiseReaction.next", 8, 16, 16, 16)
	l.add(&l.Reaction.OnRejected, "PromiseReaction.reject_handler", l.Reaction.Next.Plus(slot))
	l.add(&l.Reaction.OnFulfilled, "PromiseReaction.fulfill_handler", l.Reaction.Next.Plus(2*slot))
	l.add(&l.Reaction.Promise, "PromiseReaction.promise_or_capability", l.Reaction.Next.Plus(3*slot))
	l.add(&l.Generator.Function, "JSGeneratorObject.function", l.orChecked(24))
	l.add(&l.Generator.Offset, "JSGeneratorObject.input_or_debug_pos", l.orChecked(48))
	l.add(&l.Generator.State, "JSGeneratorObject.continuation", l.orChecked(64))
	l.add(&l.Generator.Waiting, "JSAsyncFunctionObject.promise", l.orChecked(80))
	l.add(&l.RequestPromise, "AsyncGeneratorRequest.promise", l.orChecked(32))
	l.add(&l.CapabilityPromise, "PromiseCapability.promise", l.orChecked(8))
	l.add(&l.BuiltinID, "SharedFunctionInfo.builtin_id", l.after("SharedFunctionInfo.name_or_scope_info", -slot))

	l.add(&l.MessageArgument, "JSMessageObject.argument", l.after("JSMessageObject.raw_type", slot))
	l.add(&l.StackData, "ErrorStackData.data", l.orChecked(8))
	moved(&l.CallSite.Function, "CallSiteInfo.function", 16, 24, 24, 24)
	l.add(&l.CallSite.Offset, "CallSiteInfo.code_offset_or_source_position", l.orChecked(32))
	l.add(&l.CallSite.Flags, "CallSiteInfo.flags", l.orChecked(40))
	moved(&l.SiteRow.Size, "CallSiteRow.size", none, none, none, 6)
	moved(&l.SiteRow.Function, "CallSiteRow.function", none, none, none, 2)
	moved(&l.SiteRow.Offset, "CallSiteRow.offset", none, none, none, 3)
	moved(&l.SiteRow.Flags, "CallSiteRow.flags", none, none, none, 5)
}
