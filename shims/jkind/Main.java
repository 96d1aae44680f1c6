import java.io.IOException;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;

/**
 * A jkind.jar for callers that start JKind with `java -jar`, as AGREE does. It passes its arguments,
 * its three streams and the exit code on, to and from `lustrate jkind`.
 */
public final class Main {
    /** JKind's exit code for a failure of its own. */
    private static final int FAILED = 255;

    public static void main(String[] arguments) throws InterruptedException {
        String program = System.getenv().getOrDefault("LUSTRATE", "lustrate");
        List<String> command = new ArrayList<>(Arrays.asList(program, "jkind"));
        command.addAll(Arrays.asList(arguments));
        try {
            Process lustrate = new ProcessBuilder(command).inheritIO().start();
            // A caller that ends this process means to end the analysis.
            Runtime.getRuntime().addShutdownHook(new Thread(lustrate::destroy));
            System.exit(lustrate.waitFor());
        } catch (IOException error) {
            System.err.println("Error " + error.getMessage());
            System.err.println("Put lustrate on the path, or name it in the variable LUSTRATE.");
            System.exit(FAILED);
        }
    }
}
