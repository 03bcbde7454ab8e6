import java.nio.file.Files;
import java.nio.file.Path;
import javax.tools.ToolProvider;

/** The JDK's compiler, at work on the other workloads. */
public class Javac {
    public static void main(String[] args) throws Exception {
        Path home = Path.of(System.getProperty("java.class.path"));
        String output = Files.createDirectories(home.resolve("output")).toString();
        while (true) {
            System.out.println();
            ToolProvider.getSystemJavaCompiler().run(null, null, null, "-proc:none", "-d", output,
                home.resolve("Tree.java").toString(), home.resolve("Library.java").toString());
        }
    }
}
