import java.io.File;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.locks.LockSupport;

/** Parks that many virtual threads under five calls. The main thread times its pauses as serve.js does. */
class Parked {
  static CountDownLatch ready;

  static void down(int depth) {
    if (depth > 1) {
      down(depth - 1);
      return;
    }
    ready.countDown();
    while (true) LockSupport.park();
  }

  public static void main(String[] args) throws Exception {
    int threads = Integer.parseInt(args[0]);
    ready = new CountDownLatch(threads);
    for (int i = 0; i < threads; i++) Thread.ofVirtual().name("worker-" + i).start(() -> down(5));
    ready.await();
    Thread.sleep(500);
    ProcessHandle parent = ProcessHandle.current().parent().orElseThrow();
    File ask = new File("ask");
    for (long longest = 0, last = System.nanoTime(), round = 0; ++round % 1000 != 0 || parent.isAlive(); ) {
      LockSupport.parkNanos(1_000_000);
      long now = System.nanoTime();
      longest = Math.max(longest, now - last);
      last = now;
      if (ask.delete()) {
        System.out.println(longest);
        longest = 0;
      }
    }
  }
}
