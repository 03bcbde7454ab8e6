import java.lang.invoke.MethodHandle;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.MethodType;
import java.util.List;
import java.util.function.IntUnaryOperator;

/** A little of each kind of call, in methods whose names spell out the call tree. */
public class Tree {
    interface Shape { double round$shapes$area(); }

    record Square(int side) implements Shape {
        public double round$shapes$area() { return side * side; }
    }

    record Circle(int radius) implements Shape {
        public double round$shapes$area() { return Math.PI * Math.pow(radius, 2.5); }
    }

    record Wave(int phase) implements Shape {
        public double round$shapes$area() { return Math.sin(phase); }
    }

    static final List<Shape> SHAPES = List.of(new Square(2), new Circle(3), new Wave(4));
    static final RuntimeException FAILURE = new RuntimeException();
    static MethodHandle handle;
    static Object[] kept = new Object[16];
    static int count;

    static int round$fib_(int n) {
        if (n < 2) return n;
        int first = round$fib_(n - 1);
        return first + round$fib_(n - 2);
    }

    static double round$shapes() {
        double sum = 0;
        for (Shape shape : SHAPES) {
            sum += shape.round$shapes$area();
        }
        return sum;
    }

    static long round$wideCold$wide$leafCold(long a, int b, long c, int d, long e, int f, long g, int h) {
        return a + b + c + d + e + f + g + h + (long) Math.log(b);
    }

    static long round$wideCold$wide(long a, int b, long c, int d, long e, int f, long g, int h) {
        return round$wideCold$wide$leafCold(g, h, a, b, c, d, e, f) + 1;
    }

    static long round$wideCold(int n) {
        return round$wideCold$wide(n, n, 3, 4, 5, 6, 7, 8);
    }

    static void round$catches$passesCold$passes$raises(int n) {
        if (n % 4 == 0) throw FAILURE;
    }

    static synchronized void round$catches$passesCold$passes(int n) {
        round$catches$passesCold$passes$raises(n);
    }

    static void round$catches$passesCold(int n) {
        round$catches$passesCold$passes(n);
    }

    static int round$catches(int n) {
        try {
            round$catches$passesCold(n);
            return 0;
        } catch (RuntimeException expected) {
            return 1;
        }
    }

    static int round$indirect$targetCold(int n) {
        return n + Thread.currentThread().hashCode();
    }

    static int round$indirect(int n) {
        IntUnaryOperator operator = Tree::round$indirect$targetCold;
        try {
            return operator.applyAsInt(n) + (int) handle.invokeExact(n);
        } catch (Throwable impossible) {
            throw new AssertionError(impossible);
        }
    }

    static int round$stores(int n) {
        kept[n & 15] = new int[n & 63];
        System.arraycopy(kept, 0, kept, 1, 8);
        return Runtime.getRuntime().hashCode() + (Thread.holdsLock(kept) ? 1 : 0);
    }

    static Object round() {
        int n = count++;
        double sum = round$fib_(4);
        sum += round$shapes();
        sum += round$wideCold(n);
        sum += round$catches(n);
        sum += round$indirect(n);
        return sum + round$stores(n);
    }

    public static void main(String[] args) throws Exception {
        handle = MethodHandles.lookup().findStatic(Tree.class, "round$indirect$targetCold", MethodType.methodType(int.class, int.class));
        Laps.run(Tree::round);
    }
}
