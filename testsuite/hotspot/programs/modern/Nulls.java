/** Meets null in the second of three inlined calls, first in C1's code and then in C2's. */
class Nulls extends Scene {
  static int first(int[] array) { return array.length; }
  static int second(int[] array) { return array.length; }
  static int third(int[] array) { return array.length; }

  static int sumFrame(int[] a, int[] b, int[] c) {
    return first(a)
        + second(b)
        + third(c);
  }

  void play() throws Exception {
    int[] array = new int[1];
    for (int calls : new int[] {C1_CALLS, C2_CALLS}) {
      heat(calls, idle -> sumFrame(array, array, array));
      try {
        OUT.write(describe(new Throwable().getStackTrace())); sumFrame(array, null, array);
      } catch (NullPointerException expected) {
        // The signal was the point.
      }
    }
  }
}
