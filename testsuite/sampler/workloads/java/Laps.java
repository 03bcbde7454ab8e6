import java.util.concurrent.Callable;

/** Repeats some work for ever, and prints between laps, as the sampler asks. */
final class Laps {
    static volatile Object result;

    static void run(Callable<Object> work) throws Exception {
        while (true) {
            System.out.println();
            long end = System.nanoTime() + 20_000_000;
            for (int i = 0; i < 20 || System.nanoTime() < end; i++) {
                result = work.call();
            }
        }
    }
}
