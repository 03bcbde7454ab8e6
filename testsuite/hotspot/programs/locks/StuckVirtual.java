import java.util.concurrent.locks.ReentrantLock;
import java.util.function.Function;

/** Virtual threads as owners and waiters. Which of them are pinned depends on the JDK and its locking mode. */
class StuckVirtual extends Stage {
  static final Function<Runnable, Thread> VIRTUAL = Thread.ofVirtual()::unstarted;

  static void pairs(String name, Function<Runnable, Thread> kind) throws Exception {
    ReentrantLock a = new ReentrantLock(), b = new ReentrantLock();
    Actor one = actor(VIRTUAL, "lock against " + name, lock(a), b::lock), two = actor(kind, name + " with a lock", lock(b), a::lock);
    parked(one, Stuck.LOCK, two);
    parked(two, Stuck.LOCK, one);
    cycle(one, two);

    Object c = new Object(), d = new Object();
    one = actor(VIRTUAL, "monitor against " + name, monitor(c), enter(d));
    two = actor(kind, name + " with a monitor", monitor(d), enter(c));
    blocked(one, two);
    blocked(two, one);
    cycle(one, two);
  }

  public static void main(String[] args) throws Exception {
    pairs("virtual", VIRTUAL);
    pairs("platform", PLATFORM);

    // Nothing makes the owner claim the monitor that the other inflates.
    Object held = new Object();
    Actor owner = actor(VIRTUAL, "parked owner", monitor(held), Stage::parkForEver).waits(Thread.State.WAITING, "park", null);
    blocked(actor("behind the parked owner", NOTHING, () -> {
      while (!owner.goesOn || owner.thread.getState() != Thread.State.WAITING) Thread.sleep(1);
      if (Boolean.getBoolean("collect")) System.gc();
      enter(held).run();
    }), owner);

    ReentrantLock lock = new ReentrantLock(), orphan = new ReentrantLock();
    Actor joined = actor("joined", NOTHING, lock::lock), joiner = actor(VIRTUAL, "joiner", lock(lock), joined.thread::join);
    parked(joined, Stuck.LOCK, joiner);
    cycle(joined, joiner.waits(Thread.State.WAITING, "Thread.join", joined));

    ReentrantLock a = new ReentrantLock(), b = new ReentrantLock();
    Actor patient = actor(VIRTUAL, "patient", lock(a), b::lock);
    Actor impatient = actor(VIRTUAL, "impatient", lock(b), () -> a.tryLock(1, java.util.concurrent.TimeUnit.DAYS));
    parked(patient, Stuck.LOCK, impatient);
    impatient.waits(Thread.State.TIMED_WAITING, "java.util.concurrent." + Stuck.LOCK, patient);

    Thread.startVirtualThread(orphan::lock).join();
    Actor heir = actor(VIRTUAL, "heir", NOTHING, orphan::lock);
    parked(heir, Stuck.LOCK, null);
    heir.note = "its owner has ended";
    show();
  }
}
