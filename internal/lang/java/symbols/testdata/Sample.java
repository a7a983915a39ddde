package a;

import java.io.*;
import java.util.*;
import java.util.function.*;

public class Sample extends Base {
    enum Mode { FAST, SAFE, OFF }

    @interface Role { String value(); }

    static final int LIMIT = 100;
    static final List<String> DENIED = Arrays.asList("file");
    private static long total;
    private int depth;
    @Role("user") String owner;

    private Sample() {}

    private boolean allows(String name) { return !DENIED.contains(name); }

    String describe(String name, long size, Object[] more) {
        return "name=" + name + ',' + size + (more.length > 0 ? "[" + more[0] + "]" : "") + depth;
    }

    boolean fits(int size, int room) { return size < room; }

    void handle(String name) {
        allows(name);
        describe(name, 0, null);
    }

    int first(Mode mode) {
        switch (mode) {
            case FAST: return 1;
            default: return 0;
        }
    }

    int second(Mode mode) {
        switch (mode) {
            case SAFE: return 2;
            default: return 0;
        }
    }

    Object early() { return null; }

    Predicate<String> filter() { return name -> name.startsWith("/") && allows(name); }

    Predicate<String> reference() { return this::allows; }

    Runnable task(String name) {
        return new Runnable() {
            public void run() { total = allows(name) ? 7 : depth; }
        };
    }

    int read(File file) throws IOException {
        try (InputStream in = new FileInputStream(file); Reader reader = new InputStreamReader(in)) {
            if (reader.ready()) {
                return reader.read();
            }
        } catch (FileNotFoundException e) {
            return -1;
        }
        return 0;
    }

    class Inner {
        Sample visit() {
            depth++;
            depth = 3;
            return allows("inner") ? new Sample() : null;
        }
    }
    // more
}

class Base {
    void check() {}
}
