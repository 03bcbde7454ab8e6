import java.io.FileDescriptor;
import java.io.FileOutputStream;
import java.nio.charset.StandardCharsets;
import java.util.function.Consumer;

/**
 * A scene calls the next from under frames of some kind. Under -Xbatch, counts alone decide a
 * method's tier. Methods whose names end in Frame are never inlined.
 */
abstract class Scene implements Runnable {
  static final int C1_CALLS = 1_000, C2_CALLS = 20_000;
  /** Of so many classes that a call stays a call, and a new receiver deoptimises nothing. */
  static final Runnable[] IDLE = {() -> {}, () -> {}, () -> {}, () -> {}};
  static final FileOutputStream OUT = new FileOutputStream(FileDescriptor.out);

  Runnable next;

  abstract void play() throws Throwable;

  @Override
  public void run() {
    try {
      play();
    } catch (Throwable e) {
      e.printStackTrace();
      System.exit(1);
    }
  }

  static void heat(int calls, Consumer<Runnable> method) {
    for (int i = 0; i < calls; i++) method.accept(IDLE[i & 3]);
  }

  /** Gives a trace as function@file:line:column. */
  static byte[] describe(StackTraceElement[] trace) {
    StringBuilder text = new StringBuilder();
    for (StackTraceElement call : trace) {
      text.append(call.getClassName()).append('.').append(call.getMethodName()).append('@');
      text.append(call.getFileName() == null ? "" : call.getFileName());
      text.append(':').append(Math.max(call.getLineNumber(), 0)).append(":0\n");
    }
    return text.toString().getBytes(StandardCharsets.UTF_8);
  }
}
