import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;

/** Usage: java Unmounted CALLS. Parks two virtual threads at one place, with other values. */
public class Unmounted {
  static volatile Object kept;

  static void waitFrame(String name, long number, double share) {
    int[] pair = {(int) number, 2};
    kept = pair;
    Stop.here();
    kept = name + number + share + pair[0];
  }

  static volatile Thread last;

  public static void main(String[] args) throws Exception {
    for (int i = Integer.parseInt(args[0]); i > 0; i--) waitFrame("heat", i, i);
    Stop.armed = Stop.parks = true;
    // By reflection, so that JDK 17 compiles this too.
    ExecutorService threads = (ExecutorService) Executors.class.getMethod("newVirtualThreadPerTaskExecutor").invoke(null);
    for (long number = 1; number <= 2; number++) {
      long own = number;
      last = null;
      threads.execute(() -> {
        last = Thread.currentThread();
        waitFrame("thread " + own, own, own / 4.0);
      });
      while (last == null || !last.toString().endsWith("/waiting") || last.getState() != Thread.State.WAITING) Thread.sleep(1);
    }
    Stop.now();
    kept = threads;
  }
}
