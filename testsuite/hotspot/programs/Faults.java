// Scenes that crash in compiled code, or in a stub that it calls.

import java.lang.reflect.Field;
import java.nio.Buffer;
import java.nio.ByteBuffer;
import java.util.zip.CRC32;
import sun.misc.Unsafe;

/** Warms faultFrame on good memory, and then gives it bad. -Dcalls=N picks the tier. */
abstract class Fault extends Scene {
  static final long UNMAPPED = 1L << 45;
  static final int SIZE = 4096;
  static Unsafe unsafe;
  static int sink;

  abstract void faultFrame(long address) throws Exception;

  /** Is inlined with many records of its own, and has returned or not begun at each crash. */
  static void innocent(int n) {
    sink += Integer.toString(n).length();
  }

  static long offsetOf(Class<?> owner, String field) throws Exception {
    return unsafe.objectFieldOffset(owner.getDeclaredField(field));
  }

  void play() throws Exception {
    Field field = Unsafe.class.getDeclaredField("theUnsafe");
    field.setAccessible(true);
    unsafe = (Unsafe) field.get(null);
    long good = unsafe.allocateMemory(2 * SIZE);
    for (int i = Integer.getInteger("calls", C2_CALLS); i > 0; i--) faultFrame(good);
    OUT.write(describe(new Throwable().getStackTrace())); faultFrame(UNMAPPED);
  }
}

/** The culprit is inlined, and leaves no record. */
class InlinedStore extends Fault {
  static void poke(long address) {
    unsafe.putInt(address, 1);
  }

  void faultFrame(long address) {
    poke(address);
    innocent(sink);
  }
}

/** In C2's code the faulting instruction can be the return address of an innocent call. */
class StoreAfterCall extends Fault {
  static final Unsafe CONSTANT = find();

  static Unsafe find() {
    try {
      Field field = Unsafe.class.getDeclaredField("theUnsafe");
      field.setAccessible(true);
      return (Unsafe) field.get(null);
    } catch (ReflectiveOperationException e) {
      throw new AssertionError(e);
    }
  }

  static void idleFrame() {}

  static void before() {
    idleFrame();
  }

  void faultFrame(long address) {
    before();
    CONSTANT.putInt(address, 1);
  }
}

/** Crashes in the JVM's arraycopy. */
class InlinedCopy extends Fault {
  static void copy(long address) {
    unsafe.copyMemory(address, address + SIZE, SIZE);
  }

  void faultFrame(long address) {
    copy(address);
    innocent(sink);
  }
}

/** Crashes in the JVM's CRC32, which every tier calls with no frame for the native method. */
class InlinedChecksum extends Fault {
  final ByteBuffer buffer = ByteBuffer.allocateDirect(SIZE);
  final CRC32 checksum = new CRC32();

  void sum() {
    checksum.update(buffer.clear());
  }

  void aimFrame(long address) throws Exception {
    unsafe.putLong(buffer, offsetOf(Buffer.class, "address"), address);
  }

  void faultFrame(long address) throws Exception {
    aimFrame(address);
    sum();
    innocent(sink);
  }
}

/** C2 drops the test in isMissing, and lets the load of the next line fault in its place. */
class GuardedLoad extends Scene {
  static boolean isMissing(int[] array) {
    return array == null;
  }

  static int lengthFrame(int[] array) {
    if (isMissing(array)) return 0;
    return array.length;
  }

  void play() throws Exception {
    int[] array = new int[1];
    heat(C2_CALLS, idle -> lengthFrame(array));
    OUT.write(describe(new Throwable().getStackTrace())); lengthFrame(null);
  }
}

/** Prints and throws from the second of two interpreted calls of one method. */
class Recursion extends Scene {
  static void downFrame(boolean outermost) throws Exception {
    if (outermost) {
      downFrame(false);
    } else {
      OUT.write(describe(new Throwable().getStackTrace()));
      throw new IllegalStateException();
    }
  }

  void play() throws Exception {
    downFrame(true);
  }
}
