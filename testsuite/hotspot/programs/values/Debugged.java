import java.util.*;
import java.util.concurrent.*;
import java.util.stream.*;

/**
 * Suspends one thread under much of the library, and one in a loop. Prints their variables
 * to standard error as the JVM's tool interface gives them, in the form of a WANT file.
 */
public class Debugged {
  static volatile long rounds;
  static volatile double sink;
  static final CountDownLatch NEVER = new CountDownLatch(1);

  /** Suspends the thread, and calls frame and variable for all that it has. */
  static native void describe(Thread thread);

  static final StringBuilder WANT = new StringBuilder();

  static void frame(Class<?> holder, String method) {
    WANT.append("\n" + holder.getName() + "." + method + " [*]\n");
  }

  static void variable(String name, char type, long bits, Object object) {
    WANT.append(name + " = " + switch (type) {
      case 'Z' -> bits != 0;
      case 'C' -> "'" + (char) bits + "'";
      case 'F' -> Float.intBitsToFloat((int) bits);
      case 'D' -> Double.longBitsToDouble(bits);
      case 'L', '[' -> show(object);
      default -> bits;
    } + "\n");
  }

  static String show(Object object) {
    if (object == null || object instanceof Integer || object instanceof Long || object instanceof Boolean) return "" + object;
    if (object instanceof String text) return '"' + text + '"';
    if (object instanceof Enum<?> constant) return "*." + constant.name();
    if (object instanceof Class<?> type) return type.getTypeName() + ".class";
    return object.getClass().getTypeName() + "* {*}";
  }

  static void spinFrame(long limit, double step, String label) {
    double total = 0;
    float small = 1;
    int mixed = 1;
    for (long i = 0; i < limit; i++) {
      total += step;
      small = -small;
      mixed = mixed * 31 + label.length();
      rounds = i;
    }
    sink = total + small + mixed;
  }

  static int await(String a, String b) {
    try {
      synchronized (a) {
        NEVER.await(1, TimeUnit.DAYS);
      }
    } catch (InterruptedException e) {
      throw new IllegalStateException(e);
    }
    return 0;
  }

  public static void sort(List<String> words) {
    new ConcurrentHashMap<String, Object>().compute("key", (key, old) ->
        new TreeMap<>(Map.of(1, 2)).merge(1, 3, (x, y) ->
            words.stream().flatMap(Stream::of).sorted(Debugged::await).collect(Collectors.toList()).size()));
  }

  public static void main(String[] args) throws Exception {
    System.loadLibrary("values");
    Thread spinner = new Thread(() -> {
      for (int i = 0; i < 20_000; i++) spinFrame(i & 7, 0.5, "heat");
      spinFrame(Long.MAX_VALUE, 0.5, "spin");
    }, "spinner");
    Thread waiter = new Thread(new FutureTask<>(() -> Debugged.class.getMethod("sort", List.class).invoke(null, List.of("b", "a", "c"))), "waiter");
    for (Thread thread : List.of(spinner, waiter)) {
      thread.setDaemon(true);
      thread.start();
    }
    while (rounds < 1_000_000 || waiter.getState() != Thread.State.TIMED_WAITING) Thread.sleep(1);
    describe(spinner);
    describe(waiter);
    System.err.write(WANT.toString().getBytes("UTF-8"));
    Stop.now();
    Runtime.getRuntime().halt(0);
  }
}
