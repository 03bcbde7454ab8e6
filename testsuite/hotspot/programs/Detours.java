// Scenes in which compiled code has called the JVM by an unusual way.

/** Takes a branch that is new to compiled code, which the JVM replaces by three interpreted frames. */
class Trap extends Scene {
  static int sum;

  static void inner(boolean rare) { if (rare) sum++; }

  static void middle(boolean rare) { inner(rare); }

  static void trapFrame(boolean rare) { middle(rare); }

  void play() throws Exception {
    heat(C2_CALLS, idle -> trapFrame(false));
    OUT.write(describe(new Throwable().getStackTrace())); trapFrame(true);
  }
}

/** Prints the trace of a thread, "locked", whose JNI wrapper has pushed its arguments to wait for a lock. */
class Contended extends Scene {
  static synchronized native void lockFrame(int a, long b, double c);

  void play() throws Exception {
    System.load(System.getProperty("contended"));
    heat(C1_CALLS, idle -> lockFrame(1, 2, 3));
    Thread locked = new Thread(() -> lockFrame(1, 2, 3), "locked");
    synchronized (Contended.class) {
      locked.start();
      while (locked.getState() != Thread.State.BLOCKED) Thread.sleep(1);
      OUT.write(describe(locked.getStackTrace()));
    }
    locked.join();
  }
}

/** Spins in compiled code, until a collection stops it at the loop's poll. */
class Poll extends Scene {
  static volatile int left, stride;

  static void spin(int step) { for (left = 3; left > 0; left -= step) stride = step; }

  static void pollFrame(int step) { spin(step); }

  static void collect() {
    while (stride != 0) java.util.concurrent.locks.LockSupport.parkNanos(1_000_000);
    System.gc();
  }

  void play() throws Exception {
    heat(C2_CALLS, idle -> pollFrame(1));
    new Thread(Poll::collect).start();
    OUT.write(describe(new Throwable().getStackTrace())); pollFrame(0);
  }
}
