import java.util.*;
import java.util.concurrent.*;
import java.util.regex.Pattern;

/** Stops with a variable for each kind of object. */
public class Kinds {
  enum Colour { RED, GREEN { public String toString() { return "never run"; } } }

  record Item(String sku, int count) {}

  static class Base {
    static int made = 12;
    int id = 1;
    long stamp = -2;
  }

  static class Order extends Base {
    int id = 7;
    boolean paid = true;
    char grade = 'A';
    List<Item> items = new ArrayList<>(List.of(new Item("A-1", 2), new Item("B-2", 3)));
    Order self = this;
  }

  static class Sized extends ArrayList<Integer> {
    int size = 99;
  }

  /** All have one hash, so that a bucket becomes a tree. */
  record Clash(int n) implements Comparable<Clash> {
    public int hashCode() { return 0; }
    public int compareTo(Clash other) { return n - other.n; }
  }

  static <M extends Map<Integer, String>> M fill(M map) {
    map.put(3, "c");
    map.put(1, "a");
    map.put(2, map instanceof ConcurrentMap ? "b" : null);
    return map;
  }

  static <M extends Map<Clash, Integer>> M clash(M map) {
    for (int i = 0; i < 100; i++) map.put(new Clash(i), i * i);
    return map;
  }

  public static void main(String[] args) {
    Order order = new Order();
    Object[] boxes = {true, (byte) -1, 'x', (short) 300, 70000, 1L << 40, 0.1f, 1e100, null};
    int[][] grid = {{1, 2}, {}};
    double[] reals = {0.0, -0.0, 100, 1e7, 1e-3, Double.NaN, Double.NEGATIVE_INFINITY};
    char[] chars = {'a', '\n', '\ud800'};
    String latin = "café\n", wide = "€ \uD83D\uDE00", empty = "";
    StringBuilder builder = new StringBuilder(100).append("so far");
    Pattern pattern = Pattern.compile("a+\\d");
    Colour plain = Colour.RED, bodied = Colour.GREEN;
    Class<?> type = Order.class, arrayType = String[].class;
    Sized sized = new Sized();
    sized.add(4);
    LinkedList<String> linked = new LinkedList<>(Arrays.asList("x", null, "z"));
    ArrayDeque<Integer> deque = new ArrayDeque<>(List.of(2, 3));
    deque.addFirst(1);
    Map<Integer, String> hashed = fill(new HashMap<>()), ordered = fill(new LinkedHashMap<>()), sorted = fill(new TreeMap<>());
    Map<Integer, String> concurrent = fill(new ConcurrentHashMap<>()), unused = new HashMap<>();
    Set<Integer> set = new HashSet<>(hashed.keySet()), orderedSet = new LinkedHashSet<>(ordered.keySet()), sortedSet = new TreeSet<>(set);
    Object marker = new Object();
    List<?> one = List.of(1), two = List.of(1, marker), three = List.of(1, 2, 3);
    Set<?> oneSet = Set.of("s"), threeSet = Set.of(5, 5L, 5.0);
    Map<?, ?> oneMap = Map.of("k", Colour.RED), twoMap = Map.of("k", 1, Colour.RED, 2);
    Map<Clash, Integer> tree = clash(new HashMap<>()), concurrentTree = clash(new ConcurrentHashMap<>());
    String huge = "x".repeat(20_000_000);
    List<Integer> million = new ArrayList<>(Collections.nCopies(1_000_000, 1));
    million.set(999_999, 2);
    Stop.now();
  }
}
