import java.util.concurrent.ThreadFactory;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.LockSupport;
import java.util.concurrent.locks.ReentrantLock;

/** Threads that fight over locks in every order, so that waits read at different moments form cycles. None ever deadlocks. */
class Healthy extends Stage {
  static final Object[] monitors = {new Object(), new Object(), new Object()};
  static final ReentrantLock[] locks = {new ReentrantLock(), new ReentrantLock(true)};
  static volatile Object garbage;

  static void work() {
    garbage = new byte[2000];
    LockSupport.parkNanos(200_000);
  }

  static void round(int n) throws Exception {
    Object monitor = monitors[n % monitors.length];
    ReentrantLock first = locks[n / 7 % 2], second = locks[1 - n / 7 % 2];
    switch (n % 5) {
      case 0 -> { synchronized (monitor) { work(); } }
      case 1 -> { synchronized (monitor) { monitor.notifyAll(); work(); monitor.wait(1); } }
      case 2 -> { synchronized (monitors[0]) { synchronized (monitors[2]) { work(); } } }
      case 3 -> {
        // Both orders occur, but the second lock is given up.
        first.lock();
        work();
        if (second.tryLock(1, TimeUnit.MILLISECONDS)) second.unlock();
        first.unlock();
      }
      default -> {
        Thread child = new Thread(() -> { synchronized (monitor) { work(); } }, "child");
        child.start();
        child.join();
      }
    }
  }

  public static void main(String[] args) throws Exception {
    boolean hasVirtual = Runtime.version().feature() >= 21;
    for (int i = 0; i < 8; i++) {
      ThreadFactory factory = Thread::new;
      if (hasVirtual && i % 3 == 0) {
        factory = (ThreadFactory) Class.forName("java.lang.Thread$Builder").getMethod("factory").invoke(Thread.class.getMethod("ofVirtual").invoke(null));
      }
      int start = i;
      Thread worker = factory.newThread(() -> {
        try {
          for (int n = start; ; n = (n + 1) % 210) round(n);
        } catch (Exception e) {
          throw new AssertionError(e);
        }
      });
      worker.setDaemon(true);
      worker.start();
    }
    show();
  }
}
