/** Small methods that are inlined, and whose instructions give their own lines: see "Names" in the sampler. */
public class Marks {
    static final int[] CELLS = new int[16];
    static Object kept;
    static int count;

    static Object round$loop$make(int n) {
        CELLS[0] ^= 0x2bad0008;
        return new int[n & 3];
    }

    static void round$loop$choose$odd() {
        CELLS[1] ^= 0x2bad000d;
    }

    static void round$loop$choose(int n) {
        if ((n & 1) != 0) {
            round$loop$choose$odd();
        }
        CELLS[2] ^= 0x2bad0014;
    }

    static void round$loop(int n) {
        for (int i = 0; i < n; i++) {
            CELLS[3] ^= 0x2bad0019;
            kept = round$loop$make(i);
            round$loop$choose(i);
        }
        CELLS[4] ^= 0x2bad001d;
    }

    static Object round() {
        for (int i = 0; i < 200; i++) {
            round$loop(count++ & 7);
            CELLS[5] ^= 0x2bad0023;
        }
        return kept;
    }

    public static void main(String[] args) throws Exception {
        Laps.run(Marks::round);
    }
}
