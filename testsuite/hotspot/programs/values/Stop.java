import java.io.FileDescriptor;
import java.io.FileOutputStream;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.concurrent.locks.LockSupport;

/** Is never compiled or inlined, so its callers run the same code when they are heated and when they stop. */
class Stop {
  static volatile boolean armed, parks;
  static volatile Object garbage;

  static void here() {
    if (!armed) return;
    while (parks) LockSupport.park();
    if (Boolean.getBoolean("asleep")) sleepThrough(); else now();
  }

  /** Leaves the stop to another thread, so that this one does not run after a collection. */
  static void sleepThrough() {
    Thread sleeper = Thread.currentThread();
    new Thread(() -> {
      while (sleeper.getState() != Thread.State.WAITING) Thread.yield();
      now();
      Runtime.getRuntime().halt(0);
    }).start();
    while (true) LockSupport.park();
  }

  /** Writes a line, which stops gdb, or with -Dflood so much that the write blocks. */
  static void now() {
    if (Boolean.getBoolean("collect")) {
      for (int i = 0; i < 2000; i++) garbage = new byte[50_000];
      System.gc();
      // New objects take the places of those that have moved.
      for (int i = 0; i < 200; i++) garbage = new byte[50_000];
    }
    try {
      new FileOutputStream(FileDescriptor.out).write(Boolean.getBoolean("flood") ? new byte[200_000] : "stop\n".getBytes());
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }
}
