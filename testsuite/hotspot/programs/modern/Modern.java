// Scenes that need JDK 21.

import java.lang.foreign.Arena;
import java.lang.foreign.FunctionDescriptor;
import java.lang.foreign.Linker;
import java.lang.foreign.MemorySegment;
import java.lang.foreign.SymbolLookup;
import java.lang.foreign.ValueLayout;
import java.lang.invoke.MethodHandle;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.MethodType;

/** Goes on in a virtual thread. */
class Virtual extends Scene {
  void play() throws Exception {
    Thread.startVirtualThread(next).join();
  }
}

/** Leaves the carrier and comes back, so that the frames of the outer scenes stay in the heap. */
class Resumed extends Scene {
  void play() throws Exception {
    Thread.sleep(1);
    next.run();
  }
}

/** A downcall that makes an upcall. */
class Foreign extends Scene {
  void play() throws Throwable {
    Linker linker = Linker.nativeLinker();
    MethodHandle run = MethodHandles.lookup().findVirtual(Runnable.class, "run", MethodType.methodType(void.class));
    MemorySegment upcall = linker.upcallStub(run.bindTo(next), FunctionDescriptor.ofVoid(), Arena.global());
    MemorySegment function = SymbolLookup.loaderLookup().find("call_pointer").orElseThrow();
    linker.downcallHandle(function, FunctionDescriptor.ofVoid(ValueLayout.ADDRESS, ValueLayout.JAVA_INT)).invokeExact(upcall, 33);
  }
}
