// Scenes that leave Java and come back.

/** Calls back from a JNI library, through the interpreter's entry and through a compiled wrapper. */
class Jni extends Scene {
  static native void cold(Runnable body, int mark);

  static synchronized native void hot(Runnable body, int mark);

  void play() {
    heat(C1_CALLS, idle -> hot(idle, 0));
    cold(() -> hot(next, 22), 11);
  }
}

/** Has the JVM run class initialisers: for reflection, for the interpreter and for a stub of C1. */
class Initialisers extends Scene {
  static Runnable body;

  static class Reflected {
    static { Interpreted.touch(); }
  }

  static class Interpreted {
    static { allocateFrame(true); }

    static void touch() {}
  }

  static class Allocated {
    static { body.run(); }
  }

  static Object allocateFrame(boolean really) {
    return really ? new Allocated() : null;
  }

  public static void load() throws Exception {
    Class.forName("Initialisers$Reflected");
  }

  void play() throws Exception {
    body = next;
    heat(C1_CALLS, idle -> allocateFrame(false));
    Initialisers.class.getMethod("load").invoke(null);
  }
}

/** Goes on in a new thread. */
class Threaded extends Scene {
  void play() throws Exception {
    Thread thread = new Thread(next);
    thread.start();
    thread.join();
  }
}
