public class Victim {
    static native long fail();

    public static void main(String[] args) {
        System.load(args[0]);
        fail();
    }
}
