import static java.lang.Thread.State.*;

import java.util.concurrent.CountDownLatch;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.Condition;
import java.util.concurrent.locks.ReentrantLock;
import java.util.concurrent.locks.ReentrantReadWriteLock;

/** Platform threads in each kind of wait. */
class Stuck extends Stage {
  static final String LOCK = "locks.ReentrantLock$NonfairSync", READ_WRITE = "locks.ReentrantReadWriteLock$NonfairSync";
  static class Account {}

  /** Its fields hide those of Thread. */
  static class Impostor extends Thread {
    final String name = "not its name";
    final Object parkBlocker = new Object(), holder = new Object();
    final long eetop = 0, tid = 1;
    Impostor(Runnable task) { super(task); }
  }

  static native void lockMutex();

  static void monitors() throws Exception {
    Account a = new Account(), b = new Account();
    Actor one = actor("http-nio-8080-exec-1", monitor(a), enter(b)), two = actor("http-nio-8080-exec-2", monitor(b), enter(a));
    blocked(one, two);
    blocked(two, one);
    cycle(one, two);
    blocked(actor("bystander: Schloß λ " + "long ".repeat(300), NOTHING, enter(a)), one);

    // The owner has inflated this one itself, and holds it twice.
    Object inflated = new int[0];
    Actor sleeper = actor("sleeper", rest -> monitor(inflated).around(() -> { inflated.wait(1); monitor(inflated).around(rest); }), () -> Thread.sleep(Long.MAX_VALUE));
    sleeper.waits(TIMED_WAITING, "", null);
    blocked(actor("behind the sleeper", NOTHING, enter(inflated)), sleeper);
  }

  static void locks() throws Exception {
    ReentrantLock lock = new ReentrantLock();
    ReentrantReadWriteLock table = new ReentrantReadWriteLock();
    Actor one = actor(Impostor::new, "impostor", lock(lock), table.readLock()::lock);
    Actor two = actor("writer", lock(table.writeLock()), enter(Account.class));
    Actor three = actor("static", monitor(Account.class), lock::lockInterruptibly);
    parked(one, READ_WRITE, two);
    blocked(two, three);
    parked(three, LOCK, one);
    cycle(one, two, three);
  }

  static void afterWait() throws Exception {
    Object outer = new Object(), inner = new Object();
    Thread[] waiting = new Thread[1];
    Actor notified = actor("notified", monitor(outer), () -> { synchronized (inner) { waiting[0] = Thread.currentThread(); while (true) inner.wait(1L << 40); } });
    Actor notifier = actor("notifier", NOTHING, () -> {
      for (;; Thread.sleep(1)) synchronized (inner) { if (waiting[0] != null) { inner.notify(); enter(outer).run(); } }
    });
    blocked(notified, notifier);
    blocked(notifier, notified);
    cycle(notified, notifier);
  }

  static void joins() throws Exception {
    Object held = new Object();
    Actor joined = actor("joined", NOTHING, enter(held)), joiner = actor("joiner", monitor(held), joined.thread::join);
    blocked(joined, joiner);
    cycle(joined, joiner.waits(WAITING, "Thread.join", joined));

    Object other = new Object();
    Actor awaited = actor("awaited", NOTHING, enter(other));
    blocked(awaited, actor("timed joiner", monitor(other), () -> awaited.thread.join(1L << 40)).waits(TIMED_WAITING, "timed Thread.join", awaited));
    // Anyone may notify this one.
    actor("no joiner", NOTHING, () -> { synchronized (joined.thread) { while (true) joined.thread.wait(); } }).waits(WAITING, "wait", null);
  }

  static void noDeadlocks() throws Exception {
    ReentrantLock a = new ReentrantLock(), b = new ReentrantLock(), orphan = new ReentrantLock(), guard = new ReentrantLock();
    Actor patient = actor("patient", lock(a), b::lock), impatient = actor("impatient", lock(b), () -> a.tryLock(1, TimeUnit.DAYS));
    parked(patient, LOCK, impatient);
    impatient.waits(TIMED_WAITING, "java.util.concurrent." + LOCK, patient);

    Thread dead = new Thread(orphan::lock);
    dead.start();
    dead.join();
    Actor heir = actor("heir", NOTHING, orphan::lock);
    parked(heir, LOCK, null);
    heir.note = "its owner has ended";

    ReentrantReadWriteLock shared = new ReentrantReadWriteLock();
    Actor upgrader = actor("upgrader", lock(shared.readLock()), shared.writeLock()::lock);
    parked(upgrader, READ_WRITE, null);
    upgrader.note = "it has no exclusive owner";

    Condition never = guard.newCondition();
    parked(actor("condition", lock(guard), never::await), "locks.AbstractQueuedSynchronizer$ConditionObject", null);
    parked(actor("latch", NOTHING, new CountDownLatch(1)::await), "CountDownLatch$Sync", null);
    actor("parker", NOTHING, Stage::parkForEver).waits(WAITING, "park", null);

    ExecutorService pool = Executors.newFixedThreadPool(4);
    for (int i = 0; i < 4; i++) pool.submit(() -> {}).get();
  }

  static void acrossLanguages() throws Exception {
    System.loadLibrary("mutex");
    Object held = new Object();
    Actor c = actor("has the mutex", rest -> { lockMutex(); rest.run(); }, enter(held));
    Actor java = actor("has the monitor", monitor(held), Stuck::lockMutex).waits(RUNNABLE, "mutex", c);
    blocked(c, java);
    cycle(c, java);
  }

  public static void main(String[] args) throws Exception {
    monitors();
    locks();
    afterWait();
    joins();
    noDeadlocks();
    acrossLanguages();
    show();
  }
}
