import java.math.BigInteger;
import java.security.MessageDigest;
import java.util.Base64;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.zip.CRC32;

/** Streams, collections and the library methods that have intrinsics. */
public class Library {
    static final Pattern WORD = Pattern.compile("[a-z]+\\d");
    static final Map<Integer, Object> CACHE = new ConcurrentHashMap<>();
    static int count;

    static Object work() throws Exception {
        int n = count++;
        String text = IntStream.range(n, n + 8).mapToObj(i -> "item" + i).sorted().collect(Collectors.joining(" "));
        byte[] digest = MessageDigest.getInstance("SHA-256").digest(text.getBytes());
        CRC32 sum = new CRC32();
        sum.update(digest);
        CACHE.put(n % 50_000, Base64.getEncoder().encodeToString(digest));
        return new BigInteger(digest).pow(3).bitCount() + sum.getValue() + WORD.matcher(text).results().count();
    }

    public static void main(String[] args) throws Exception {
        Laps.run(Library::work);
    }
}
