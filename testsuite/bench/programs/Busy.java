import java.util.*;
import java.util.stream.*;

/** Spends its time in many kinds of frame, for ever, in a thread named "busy". */
class Busy {
  static int fib(int n) { return n < 2 ? n : fib(n - 1) + fib(n - 2); }

  static void work() {
    for (long total = 0; ; ) {
      total += fib(18);
      Map<String, List<Integer>> groups = IntStream.range(0, 200).boxed().collect(Collectors.groupingBy(i -> "k" + i % 17, TreeMap::new, Collectors.toList()));
      total += groups.toString().replaceAll("(\\d+), (\\d+)", "$2 $1").length();
      total += String.format("%d %s", total, groups.keySet()).length();
    }
  }

  public static void main(String[] args) { new Thread(Busy::work, "busy").start(); }
}
