/** Usage: java Rebuilt CALLS. Stops in an interpreted frame that was a compiled one, which had dropped two of its variables. */
public class Rebuilt {
  static class Base {
    int size() { return 1; }
  }

  static class Late extends Base {
    int size() { return 2; }
  }

  static volatile int sink;
  static Base base = new Base();

  /** Loading a subclass deoptimises the caller. */
  static void loadFrame() throws Exception {
    if (Stop.armed) Class.forName("Rebuilt$Late");
  }

  static void victimFrame(String dropped, int count, int zero) throws Exception {
    int next = count + dropped.length();
    sink = base.size() + next;
    loadFrame();
    Stop.here();
    sink = count + zero;
  }

  public static void main(String[] args) throws Exception {
    for (int i = Integer.parseInt(args[0]); i > 0; i--) victimFrame("heat", i, 0);
    Stop.armed = true;
    victimFrame("text", 3, 0);
  }
}
