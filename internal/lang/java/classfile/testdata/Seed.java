import java.util.function.*;

/** Seed.class is this file's, from `javac --release 17`. It has most kinds of constant, attribute and instruction. */
@Deprecated(since = "1", forRemoval = true)
public record Seed<T extends Comparable<T>>(T value, long[][] table) implements Supplier<String> {
    static final double HALF = 0.5;
    static Object last = Seed.class;

    @SafeVarargs
    static <E> int count(@Deprecated long start, E... all) {
        int n = 0;
        for (E e : all) {
            switch (e.hashCode()) {
                case 1, 2, 3 -> n += 1000;
                default -> n--;
            }
            switch (e.toString()) {
                case "a" -> n = (int) (start * 100000L);
                case "zz" -> n = new int[2][3].length;
                default -> { }
            }
        }
        return n;
    }

    public String get() {
        Function<String, StringBuilder> make = StringBuilder::new;
        try {
            synchronized (this) {
                last = (Supplier<Object>) () -> value instanceof String s ? s : null;
            }
            return "got " + make.apply("x") + HALF * table.length;
        } catch (IllegalStateException e) {
            throw new Error(e);
        } finally {
            table[0][0] += 2;
        }
    }
}
