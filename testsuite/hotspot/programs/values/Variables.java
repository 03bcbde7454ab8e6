/** Usage: java Variables CALLS. Stops under methods that have been called so many times before. */
public class Variables {
  record Point(int x, int y) {}

  static volatile long sink;
  static volatile Object kept;
  int id = 5;

  /** Calls back. Its last two references are passed on the stack. */
  static native void callBack(String first, int a, double b, long c, int[] second, int d, int e, Point third, String fourth);

  static void calledBack() {
    Stop.here();
  }

  static int inner(int count, String word) {
    int twice = count * 2;
    callBack(word, 1, 2.5, 3, new int[] {4}, 5, 6, new Point(7, 8), "last");
    kept = word;
    return twice + count;
  }

  void typesFrame(boolean z, byte b, char c, short s, int i, long j, float f, double d, String text, Object none) {
    long wide = j * 3;
    double half = d / 2;
    float third = f * 3;
    int seven = 7;
    long big = -5_000_000_000L;
    double tiny = 1.25e-9;
    float quarter = 0.25f;
    String literal = "literal";
    int dead = i + 1;
    Point dissolved = new Point(i, 2);
    {
      String gone = text;
      kept = gone;
    }
    // It takes the slot of a reference.
    float reused = f + 1;
    int result = inner(i, text);
    sink = (z ? 1 : 0) + b + c + s + i + j + wide + seven + big + result + dissolved.x + id;
    sink = (long) (f + d + half + third + tiny + quarter + reused);
    kept = text;
    kept = none;
    kept = literal;
  }

  /** Its third slot holds a number on one path, and a reference on the other. */
  static void pathsFrame(Variables self, int round) {
    if ((round & 1) == 0) {
      int number = round;
      sink = number;
    } else {
      Object object = self;
      kept = object;
    }
    self.typesFrame(true, (byte) -3, 'é', (short) -300, round, 1L << 40, 1.5f, -2.5e10, "naïve €", null);
    kept = self;
    sink = round;
  }

  public static void main(String[] args) throws Exception {
    System.loadLibrary("values");
    Variables self = new Variables();
    for (int i = Integer.parseInt(args[0]); i > 0; i--) pathsFrame(self, i);
    Stop.armed = true;
    pathsFrame(self, 41);
  }
}
