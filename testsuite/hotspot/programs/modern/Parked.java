import java.nio.charset.StandardCharsets;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.locks.LockSupport;
import java.util.concurrent.locks.ReentrantLock;

/** Parks virtual threads, and prints what each waits for and its trace, as the green command wants them. */
class Parked extends Scene {
  static final int CROWD = 20;
  final StringBuilder want = new StringBuilder();

  static void parkForEver() {
    while (true) LockSupport.park();
  }

  /** Plays scenes, the innermost first, and parks under them. */
  static void parkUnder(Scene... scenes) {
    Runnable next = Parked::parkForEver;
    for (Scene scene : scenes) {
      scene.next = next;
      next = scene;
    }
    next.run();
  }

  /** A mounted thread has its carrier's state, and its description ends with the carrier's name. */
  static void awaitParked(Thread thread) throws InterruptedException {
    while (!thread.toString().endsWith("waiting")) Thread.sleep(1);
  }

  void expect(Thread thread, String status) throws InterruptedException {
    awaitParked(thread);
    want.append(thread.threadId()).append(" blocked ").append(status).append('\n');
    StackTraceElement[] trace = thread.getStackTrace();
    // JDK 21 leaves the innermost frame out.
    if (!trace[0].getMethodName().equals("yield0")) want.append("jdk.internal.vm.Continuation.yield0 [*]\n");
    for (StackTraceElement call : trace) {
      // The green command would expand a dollar sign.
      want.append(call.getClassName().replace("$", "*")).append('.').append(call.getMethodName().replace("$", "*")).append(" [*]");
      if (call.getLineNumber() > 0) want.append(' ').append(call.getFileName()).append(':').append(call.getLineNumber());
      want.append('\n');
    }
    want.append('\n');
  }

  void play() throws Exception {
    // Compiled frames, in two chunks: a collection closes the first.
    Scene collect = new Scene() {
      void play() {
        Thread.yield();
        System.gc();
        next.run();
      }
    };
    expect(Thread.startVirtualThread(() -> parkUnder(new Tiers(), collect, new Names())), "park");

    // An executor keeps its threads apart from the others, and so many that its set has to grow.
    ExecutorService executor = Executors.newVirtualThreadPerTaskExecutor();
    for (int i = 0; i < CROWD; i++) {
      CompletableFuture<Thread> started = new CompletableFuture<>();
      executor.submit(() -> {
        started.complete(Thread.currentThread());
        Thread.sleep(Integer.MAX_VALUE);
        return null;
      });
      expect(started.get(), "timed park");
    }

    Thread ended = Thread.startVirtualThread(() -> {});
    ended.join();
    want.append(ended.threadId()).append(" absent\n");

    ReentrantLock lock = new ReentrantLock();
    Thread owner = Thread.ofVirtual().name("Schloß λ").start(() -> {
      lock.lock();
      parkForEver();
    });
    want.append('\n');
    expect(owner, "park");
    Thread waiter = Thread.ofVirtual().name("waiter").start(lock::lock);
    awaitParked(waiter);

    OUT.write(want.toString().getBytes(StandardCharsets.UTF_8));
  }
}
