import java.io.FileDescriptor;
import java.io.FileOutputStream;

/** Prints its stack to standard error, and blocks in one large write: the library's, or with "bare" one of its own. */
class Blocked {
  static final int SIZE = 4_000_000;

  /** Has no frame pointer, and returns how many bytes it wrote. */
  static native int bareWrite(int size);

  static void flood(boolean bare) throws Exception {
    System.err.write(Scene.describe(new Throwable().getStackTrace())); if (bare) System.exit(bareWrite(SIZE) == SIZE ? 0 : 1); else new FileOutputStream(FileDescriptor.out).write(new byte[SIZE]);
  }

  public static void main(String[] args) throws Exception {
    System.loadLibrary("tour");
    if (args.length > 1) {
      for (int i = 0; i < Scene.C2_CALLS; i++) bareWrite(0);
    }
    flood(args[0].equals("bare"));
  }
}
