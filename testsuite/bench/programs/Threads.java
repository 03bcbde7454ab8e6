import java.util.concurrent.CountDownLatch;
import java.util.concurrent.locks.LockSupport;

/** Usage: java Threads COUNT DEPTH. Halts once every thread is parked under DEPTH calls of down. */
public class Threads {
  static void down(int depth, CountDownLatch arrived) {
    if (depth > 1) down(depth - 1, arrived); else park(arrived);
  }

  static void park(CountDownLatch arrived) {
    arrived.countDown();
    while (true) LockSupport.park();
  }

  public static void main(String[] args) throws Exception {
    Thread[] threads = new Thread[Integer.parseInt(args[0])];
    CountDownLatch arrived = new CountDownLatch(threads.length);
    for (int i = 0; i < threads.length; i++) {
      threads[i] = new Thread(() -> down(Integer.parseInt(args[1]), arrived));
      threads[i].start();
    }
    arrived.await();
    for (Thread thread : threads) {
      while (thread.getState() != Thread.State.WAITING) Thread.sleep(1);
    }
    Runtime.getRuntime().halt(0);
  }
}
