import java.nio.file.*;
import java.util.spi.ToolProvider;

/** Runs javac once for each line of a file, whose arguments are parted by tabs. One JVM does them all. */
public class Compile {
    public static void main(String[] args) throws Exception {
        var javac = ToolProvider.findFirst("javac").orElseThrow();
        for (String line : Files.readAllLines(Path.of(args[0]))) {
            if (javac.run(System.out, System.err, line.split("\t")) != 0) {
                System.exit(1);
            }
        }
    }
}
