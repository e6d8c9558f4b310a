package io.firn.tools.cli;

import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import java.io.IOException;
import java.io.PrintWriter;
import java.io.StringWriter;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Map;

/** What one run of the firn command gave. */
public record Outcome(int status, String out, String err) {
  public static Outcome of(String... arguments) {
    StringWriter out = new StringWriter();
    StringWriter err = new StringWriter();
    int status = Firn.run(new PrintWriter(out), new PrintWriter(err), arguments);
    return new Outcome(status, out.toString(), err.toString());
  }

  /** Writes a connector's config for --config, and gives its path. */
  public static String config(Map<String, String> settings, Path folder) throws IOException {
    Path file = Files.createTempFile(folder, "connector", ".json");
    new ObjectMapper().writeValue(file.toFile(), Map.of("config", settings));
    return file.toString();
  }

  public JsonNode json() throws IOException {
    assertThat(out).as(err).hasLineCount(1);
    return new ObjectMapper().readTree(out);
  }

  /** A comparison's counts that are not zero, then its fields, then its status. */
  public String summary() throws IOException {
    JsonNode report = json();
    return report
            .propertyStream()
            .filter(count -> count.getValue().isNumber() && count.getValue().asLong() != 0)
            .map(count -> count.getKey() + "=" + count.getValue())
            .collect(joining(" "))
        + " "
        + report.get("fields").toString().replace("\"", "")
        + " exit "
        + status;
  }
}
