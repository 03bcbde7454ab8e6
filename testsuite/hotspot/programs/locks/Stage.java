import java.io.PrintStream;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.locks.Lock;
import java.util.concurrent.locks.LockSupport;
import java.util.function.Function;

/** Starts threads that get stuck, and prints what is true of them by construction, in fields with tabs between. */
class Stage {
  interface Act { void run() throws Exception; }
  /** Takes a lock, and runs the rest while it holds that. */
  interface Hold { void around(Act rest) throws Exception; }

  static final List<Actor> actors = new ArrayList<>();
  static final List<Actor[]> cycles = new CopyOnWriteArrayList<>();
  static final Hold NOTHING = Act::run;
  static final Function<Runnable, Thread> PLATFORM = Thread::new;
  static volatile boolean go;

  static class Actor {
    Thread thread;
    volatile boolean holds, goesOn;
    Thread.State state;
    String reason, note = "";
    Actor owner;

    Actor waits(Thread.State state, String reason, Actor owner) {
      this.state = state;
      this.reason = reason;
      this.owner = owner;
      return this;
    }

    /** A mounted virtual thread waits as its carrier. */
    String shownName() {
      String text = thread.toString();
      return text.startsWith("VirtualThread") && text.contains("@") ? text.substring(text.indexOf('@') + 1) : thread.getName();
    }
  }

  /** No actor takes its second step before all hold their locks. */
  static Actor actor(Function<Runnable, Thread> kind, String name, Hold first, Act second) throws Exception {
    Actor actor = new Actor();
    actor.thread = kind.apply(() -> {
      try {
        first.around(() -> {
          actor.holds = true;
          while (!go) Thread.sleep(5);
          actor.goesOn = true;
          second.run();
        });
      } catch (Exception e) {
        throw new AssertionError(e);
      }
    });
    actor.thread.setName(name);
    actor.thread.setDaemon(true);
    actor.thread.start();
    while (!actor.holds) Thread.sleep(1);
    actors.add(actor);
    return actor;
  }

  static Actor actor(String name, Hold first, Act second) throws Exception { return actor(PLATFORM, name, first, second); }

  static Hold monitor(Object o) { return rest -> { synchronized (o) { rest.run(); } }; }
  static Hold lock(Lock l) { return rest -> { l.lock(); rest.run(); }; }
  static Act enter(Object o) { return () -> { synchronized (o) { throw new AssertionError(); } }; }
  static void parkForEver() { while (true) LockSupport.park(); }

  static void blocked(Actor waiter, Actor owner) { waiter.waits(Thread.State.BLOCKED, "monitor", owner); }
  static void parked(Actor waiter, String blocker, Actor owner) { waiter.waits(Thread.State.WAITING, "java.util.concurrent." + blocker, owner); }
  static void cycle(Actor... members) { cycles.add(members); }

  static void show() throws Exception {
    go = true;
    // A thread may be in its state for a moment on the way there, as when it loads a class.
    for (int calm = 0; calm < 10; Thread.sleep(20)) {
      calm = actors.stream().allMatch(a -> a.goesOn && a.thread.getState() == a.state) ? calm + 1 : 0;
    }
    PrintStream out = new PrintStream(System.out, true, "UTF-8");
    for (Actor a : actors) out.println(String.join("\t", "wait", a.shownName(), a.reason, a.owner == null ? "" : a.owner.shownName(), a.note));
    for (Actor[] cycle : cycles) {
      out.print("cycle");
      for (Actor a : cycle) out.print("\t" + a.shownName());
      out.println();
    }
    out.println("ready");
    System.in.read();
  }
}
