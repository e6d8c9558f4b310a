package io.firn.tools.cli;

import static org.assertj.core.api.Assertions.assertThat;

import io.firn.alert.file.RuleLoader;
import io.firn.alert.file.RuleSet;
import java.io.IOException;
import java.io.PrintWriter;
import java.io.StringWriter;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Map;
import java.util.stream.Stream;
import javax.xml.parsers.DocumentBuilderFactory;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.w3c.dom.Element;

class TestCommandTest {
  private static final String RULE = "when: value.n > 1\nmessage: n is {{ value.n }}\ntests:\n";

  @TempDir Path folder;

  private final StringWriter out = new StringWriter();
  private final StringWriter err = new StringWriter();

  @Test
  void everySampleRuleHasATestThatFiresAndOneThatDoesNotAndAllPass() {
    assertThat(run("connector-configs/rules")).as("%s%s", out, err).isZero();
    RuleSet samples = RuleLoader.load(Map.of("files", "connector-configs/rules"));
    assertThat(samples.documents().values())
        .hasSize(20)
        .allSatisfy(
            rule ->
                assertThat(RuleTestCase.allOf(rule))
                    .anyMatch(test -> test.alerts() > 0)
                    .anyMatch(test -> test.alerts() == 0));
  }

  @Test
  void theReadmesRulePassesItsTests() throws IOException {
    String readme = Files.readString(Path.of("README.md"));
    int start = readme.indexOf("```yaml\n") + "```yaml\n".length();
    assertThat(run(write(readme.substring(start, readme.indexOf("```", start)))))
        .as("%s%s", out, err)
        .isZero();
  }

  @Test
  void aFailureShowsWhatWasExpectedAndWhatCameAlsoAsJunitXml() throws Exception {
    String file =
        write(
            RULE
                + """
                - {records: [{value: {n: 2}}], alerts: 1}
                - {name: "<a>\\e", records: [{value: {n: 0}}, {value: {n: 2.50}}], alerts: [n is 3]}
                - {records: [{value: {m: 2}}], alerts: 1}
                - {records: [{value: {n: two}}], alerts: 0}
                """);
    Path xml = folder.resolve("reports/rules.xml");
    assertThat(run(file, "--junit", xml.toString())).isEqualTo(1);
    assertThat(out.toString())
        .containsSubsequence(
            "ok    r: test 1",
            "FAIL  r: <a>\\x1b (" + file + ", line 5)",
            "expected 1 alert\n        n is 3",
            "got 1 alert from 2 records, of which 1 matched\n        record 2: n is 2.5",
            "No record had value.n.",
            "expected 0 alerts and no error",
            "The first error was in record 1",
            "4 tests of 1 rule: 1 passed, 3 failed.");
    Element suite =
        DocumentBuilderFactory.newInstance()
            .newDocumentBuilder()
            .parse(xml.toFile())
            .getDocumentElement();
    assertThat(suite.getAttribute("tests") + " " + suite.getAttribute("failures")).isEqualTo("4 3");
    assertThat(suite.getElementsByTagName("failure").item(0).getTextContent()).contains("n is 2.5");
  }

  @Test
  void aRecordHasItsKeyHeadersTopicAndTimestamp() throws IOException {
    String file =
        write(
            """
            when: "true"
            message: "{{ key }} {{ headers.h }} {{ topic }} {{ timestamp }}"
            tests:
              - records:
                  - {value: null, key: k, headers: {h: x}, topic: t, timestamp: 2026-03-02T10:00:00+01:00}
                alerts: [k x t 2026-03-02T09:00:00Z]
            """);
    assertThat(run(file)).as("%s%s", out, err).isZero();
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      value = {
        "- {records: [{value: 1}]} | line 4, alerts: This key is missing",
        "- {records: [{n: 1}], alerts: 0} | line 4, n: There is no such key",
        "- {records: [], alerts: 0} | line 4, records: This must be a list",
        "- {records: [{value: 1}], alerts: yes} | line 4, alerts: This must be a whole number",
        "- {records: [{value: 1, timestamp: 9am}], alerts: 0} | line 4, timestamp: Write a time",
        "- {records: [{value: 1, times: 100001}], alerts: 0} | may have 100000 records"
      })
  void aMistakeInATestNamesItsLineAndKey(String test, String error) throws IOException {
    assertThat(run(write(RULE + test))).isEqualTo(1);
    assertThat(err.toString()).contains("r.yaml", error);
  }

  @Test
  void findingNoTestIsNoSuccess() throws IOException {
    assertThat(run(write("when: 'true'"))).isEqualTo(1);
    assertThat(err.toString()).contains("No rule there has tests");
  }

  private String write(String text) throws IOException {
    return Files.writeString(folder.resolve("r.yaml"), text).toString();
  }

  private int run(String... arguments) {
    String[] all = Stream.concat(Stream.of("test"), Stream.of(arguments)).toArray(String[]::new);
    return Firn.run(new PrintWriter(out), new PrintWriter(err), all);
  }
}
