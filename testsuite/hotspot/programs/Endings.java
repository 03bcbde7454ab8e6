// The scenes that can be innermost. Each prints the JVM's own trace.

import java.lang.reflect.Field;
import sun.misc.Unsafe;

class Report extends Scene {
  void play() throws Exception {
    OUT.write(describe(new Throwable().getStackTrace()));
  }
}

/** Crashes in a JNI library. */
class Crash extends Scene {
  static native void fault();

  void play() throws Exception {
    OUT.write(describe(new Throwable().getStackTrace())); fault();
  }
}

/** Crashes in compiled code. */
class WildStore extends Scene {
  static final long UNMAPPED = 1L << 45;
  static Unsafe unsafe;

  static void storeFrame(long address) { unsafe.putLong(address, 1); }

  void play() throws Exception {
    Field field = Unsafe.class.getDeclaredField("theUnsafe");
    field.setAccessible(true);
    unsafe = (Unsafe) field.get(null);
    long word = unsafe.allocateMemory(Long.BYTES);
    heat(C2_CALLS, idle -> storeFrame(word));
    OUT.write(describe(new Throwable().getStackTrace())); storeFrame(UNMAPPED);
  }
}

/** Takes the SIGSEGV by which compiled code finds a null. */
class NullCheck extends Scene {
  static int lengthFrame(int[] array) { return array.length; }

  void play() throws Exception {
    heat(C2_CALLS, idle -> lengthFrame(new int[1]));
    try {
      OUT.write(describe(new Throwable().getStackTrace())); lengthFrame(null);
    } catch (NullPointerException expected) {
      // The signal was the point.
    }
  }
}

/** Prints the trace of a thread, "blocked", whose compiled code waits for a monitor. */
class Monitor extends Scene {
  static final Object LOCK = new Object();

  static void lockFrame(Runnable body) {
    synchronized (LOCK) {
      body.run();
    }
  }

  void play() throws Exception {
    heat(C2_CALLS, Monitor::lockFrame);
    Thread blocked = new Thread(() -> lockFrame(IDLE[0]), "blocked");
    synchronized (LOCK) {
      blocked.start();
      while (blocked.getState() != Thread.State.BLOCKED) Thread.sleep(1);
      OUT.write(describe(blocked.getStackTrace()));
    }
    blocked.join();
  }
}
