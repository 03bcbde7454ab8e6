import java.nio.charset.StandardCharsets;

/** Parks virtual threads amid garbage, and has them moved before it prints what Parked would. */
class Collected extends Scene {
  static final int THREADS = 200;
  static volatile Object garbage;

  void play() throws Exception {
    Parked parked = new Parked();
    for (int i = 0; i < THREADS; i++) {
      parked.expect(Thread.ofVirtual().name("parked-" + i).start(Parked::parkForEver), "park");
      garbage = new byte[50_000];
    }
    byte[] want = parked.want.toString().getBytes(StandardCharsets.UTF_8);
    System.gc();
    OUT.write(want);

    // Collections of the young generation alone leave references of other colours.
    for (int i = 0; i < 4000; i++) garbage = new byte[50_000];
    OUT.write(want);
    System.gc();
    OUT.write(want);
  }
}
