// Scenes with compiled frames.

import java.lang.invoke.MethodHandle;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.MethodType;

/** Each tier, with inlined calls, and adapters that move arguments on the stack. */
class Tiers extends Scene {
  static long sum;

  static void leaf(Runnable body) {
    body.run();
  }

  static void middle(Runnable body) {
    leaf(body);
  }

  static void hotFrame(Runnable body, long a, long b, long c, long d, long e, long f, long g, long h) {
    middle(body);
    sum += a + h;
  }

  static void spreadFrame(Runnable body) {
    hotFrame(body, 1, 2, 3, 4, 5, 6, 7, 8);
  }

  static void helper(Runnable body) {
    spreadFrame(body);
  }

  static void warmFrame(Runnable body) {
    helper(body);
  }

  void cold(long a, long b, long c, long d, long e, long f, long g) {
    hotFrame(next, a, b, c, d, e, f, g, 0);
  }

  void play() {
    heat(C2_CALLS, idle -> hotFrame(idle, 1, 2, 3, 4, 5, 6, 7, 8));
    heat(C1_CALLS, Tiers::warmFrame);
    warmFrame(() -> cold(1, 2, 3, 4, 5, 6, 7));
  }
}

/** A loop that is entered once, and compiled while it runs. It has no branch that is new at the end. */
class Osr extends Scene {
  static final int TURNS = 400_000;

  void play() {
    Runnable[] bodies = {IDLE[0], IDLE[1], IDLE[2], IDLE[3], next};
    for (int i = 0; i <= TURNS; i++) {
      bodies[(i & 3) + 4 * (i / TURNS)].run();
    }
  }
}

/** Loads a class that makes compiled code invalid while it is on the stack. */
class Deopt extends Scene {
  static class Shape {
    int sides() { return 0; }
  }

  static class Square extends Shape {
    int sides() { return 4; }
  }

  static Shape shape = new Shape();

  static int inner(Runnable body) {
    body.run();
    return shape.sides();
  }

  static int victimFrame(Runnable body) {
    return inner(body) + 1;
  }

  void invalidate() {
    try {
      Class.forName("Deopt$Square");
    } catch (ClassNotFoundException e) {
      throw new AssertionError(e);
    }
    next.run();
  }

  void play() {
    heat(C2_CALLS, Deopt::victimFrame);
    victimFrame(this::invalidate);
  }
}

/** A chain of method handles that is compiled away, under one that is interpreted. */
class Handles extends Scene {
  static final MethodHandle CONSTANT = chain();

  static MethodHandle chain() {
    try {
      MethodHandle run = MethodHandles.lookup().findVirtual(Runnable.class, "run", MethodType.methodType(void.class));
      return MethodHandles.dropArguments(run, 1, int.class);
    } catch (ReflectiveOperationException e) {
      throw new AssertionError(e);
    }
  }

  static void invokeFrame(Runnable body) {
    try {
      CONSTANT.invokeExact(body, 0);
    } catch (Throwable e) {
      throw new AssertionError(e);
    }
  }

  void play() throws Throwable {
    heat(C2_CALLS, Handles::invokeFrame);
    Runnable body = () -> invokeFrame(next);
    chain().invokeWithArguments(body, 0);
  }
}
