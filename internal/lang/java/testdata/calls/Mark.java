package mark;

/** The cases call these from the methods whose reachability they test. Each prints its caller. */
public class Mark {
    public static <T> T ran() { return print(); }

    public static <T> T never() { return print(); }

    private static <T> T print() {
        StackTraceElement caller = new Throwable().getStackTrace()[2];
        System.out.println(caller.getClassName() + "." + caller.getMethodName());
        return null;
    }
}
