import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import java.io.BufferedReader;
import java.io.ByteArrayInputStream;
import java.io.ByteArrayOutputStream;
import java.io.InputStreamReader;
import java.io.PrintStream;
import java.lang.reflect.InvocationTargetException;
import java.nio.charset.StandardCharsets;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import org.apache.kafka.common.utils.Exit;

/** Runs the main methods of Kafka's tools in one JVM, as a new one for each would take seconds. */
public class ToolRunner {
  private static final ByteArrayOutputStream stdout = new ByteArrayOutputStream();
  private static final ByteArrayOutputStream stderr = new ByteArrayOutputStream();
  private static final List<Runnable> shutdownHooks = new ArrayList<>();
  private static Map<String, Object> outcome;

  private static class Exited extends Error {}

  public static void main(String[] ignored) throws Exception {
    ObjectMapper json = new ObjectMapper();
    BufferedReader requests = new BufferedReader(new InputStreamReader(System.in, StandardCharsets.UTF_8));
    PrintStream replies = new PrintStream(System.out, true, StandardCharsets.UTF_8);
    System.setOut(new PrintStream(stdout, true, StandardCharsets.UTF_8));
    System.setErr(new PrintStream(stderr, true, StandardCharsets.UTF_8));
    Exit.setShutdownHookAdder((name, hook) -> shutdownHooks.add(hook));
    Exit.setExitProcedure((code, message) -> {
      end(code);
      throw new Exited();
    });
    for (String line; (line = requests.readLine()) != null; ) {
      JsonNode request = json.readTree(line);
      System.setIn(new ByteArrayInputStream(request.get("input").asText().getBytes(StandardCharsets.UTF_8)));
      run(request.get("command").asText(), json.treeToValue(request.get("args"), String[].class));
      replies.println(json.writeValueAsString(Map.of("result", outcome)));
    }
  }

  private static void run(String mainClass, String[] args) throws Exception {
    outcome = null;
    stdout.reset();
    stderr.reset();
    try {
      Class.forName(mainClass).getMethod("main", String[].class).invoke(null, (Object) args);
      end(0);
    } catch (InvocationTargetException failure) {
      failure.getCause().printStackTrace();
      end(1);
    }
    for (Runnable hook : shutdownHooks) hook.run();
    shutdownHooks.clear();
  }

  /** Only the first end counts: a tool may catch the Exited that stands for it, and print more. */
  private static void end(int exitCode) {
    if (outcome != null) return;
    outcome = Map.of(
        "exitCode", exitCode,
        "stdout", stdout.toString(StandardCharsets.UTF_8),
        "stderr", stderr.toString(StandardCharsets.UTF_8));
  }
}
