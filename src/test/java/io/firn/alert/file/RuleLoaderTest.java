package io.firn.alert.file;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_16;
import static java.nio.charset.StandardCharsets.UTF_16LE;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import io.firn.alert.rule.Rule;
import java.io.IOException;
import java.math.BigDecimal;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.apache.kafka.connect.sink.SinkRecord;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class RuleLoaderTest {
  @TempDir private Path folder;

  @Test
  void aDocumentBecomesTheFlatSettings() throws IOException {
    write(
        "break-in.yaml",
        """
        id: 0x10
        author: no
        tags: [a, b]
        window: 10m
        group: {by: [topic, key]}
        context.sql: SELECT 1
        context: {max.rows: 3}
        except: [&internal value.internal]
        steps:
          - {when: value.failed, times: 5}
          - when: *internal
            group.by: value.user
            absent: true
        tests:
          - {n: 7, f: 1.50, t: true, s: "7", zip: 007, off: no}
        ---
        """);
    RuleSet found = load();
    assertThat(found.problems()).isEmpty();
    RuleDocument document = found.documents().get("break-in");
    assertThat(document.settings().entrySet())
        .map(Object::toString)
        .containsExactly(
            "id=0x10",
            "author=no",
            "tags=a, b",
            "window=10m",
            "group.by=[topic, key]",
            "context.sql=SELECT 1",
            "context.max.rows=3",
            "except.1=value.internal",
            "steps.1.when=value.failed",
            "steps.1.times=5",
            "steps.2.when=value.internal",
            "steps.2.group.by=value.user",
            "steps.2.absent=true");
    YamlNode test = ((YamlNode.Sequence) document.tests()).items().get(0);
    assertThat(test.line()).isEqualTo(15);
    assertThat(test.toValue())
        .isEqualTo(
            Map.of(
                "n",
                7L,
                "f",
                new BigDecimal("1.50"),
                "t",
                true,
                "s",
                "7",
                "zip",
                "007",
                "off",
                "no"));
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '¦',
      quoteCharacter = '`',
      textBlock =
          """
          when: true§severty: info ¦ line 2, severty: ¦ Did you mean severity?
          when: true§§quiet: 60 ¦ line 3, quiet: ¦ 60s
          window: 1m§steps:§- when: true§- times: 2 ¦ line 4, steps.2.when: ¦ needs a condition
          when: true§quiet: 1m§group.by: a§group: {by: b} ¦ line 3, group.by: ¦ again on line 4
          when: true§when: false ¦ line 2: ¦ on line 1 too
          when: true§---§when: true ¦ line 3, name: ¦ Another rule is named r
          when: true§name: a.b ¦ line 2, name: ¦ letters, digits
          when: [1, 2] ¦ line 1, when: ¦ double quotes
          when: ! has(value.SECRET) ¦ line 1: ¦ leading !
          when: !!java.net.URL [SECRET] ¦ line 1: ¦ leading !
          when: true§message: {{ SECRET }} ¦ line 2: ¦ double quotes
          when: "value.matches(r'\\SECRET')" ¦ line 1: ¦ backslash
          steps:§\t- when: SECRET ¦ line 2: ¦ tab
          a: b§\7SECRET ¦ line 2: ¦ control character
          a:\u00A0SECRET§b: c ¦ line 2: ¦ no-break space
          a: *SECRET ¦ line 1: ¦ anchor
          a: &SECRET [*SECRET] ¦ line 1: ¦ anchor
          %SECRET !§@SECRET ¦ line 2: ¦ not YAML
          SECRET:x:0:0::/SECRET:/bin/sh ¦ line 1: ¦ neither a rule
          -----BEGIN SECRET-----§SECRET ¦ line 1: ¦ neither a rule
          name: SECRET§SECRET: SECRET ¦ line 1: ¦ neither a rule
          SECRET: 1§SECRET: 2 ¦ line 2: ¦ on line 1 too
          list: a§values:§- b§- 10.0.0.0/33 ¦ line 4, values: ¦ 0 to 32
          list: a§file: a.csv ¦ line 2, file: ¦ Add column
          list: a§values: []§colum: b ¦ line 3, colum: ¦ no such key
          list: admins§values: []§---§when: key in lists.admin ¦ line 4, when: ¦ mean admins?
          """)
  void anErrorHasItsPlaceAndQuotesOnlyRules(String text, String place, String advice)
      throws IOException {
    Path file = write("r.yaml", text.replace('§', '\n'));
    assertThat(problem(load()))
        .startsWith(file + ", " + place)
        .contains(advice)
        .doesNotContain("SECRET");
  }

  @Test
  void sizeDepthAndAliasesAreLimited() throws IOException {
    StringBuilder doubling = new StringBuilder("a0: &a0 x\n");
    for (int i = 1; i < 40; i++) {
      doubling.append("a%d: &a%d [*a%d, *a%d]\n".formatted(i, i, i - 1, i - 1));
    }
    Map<String, String> reasons =
        Map.of(
            doubling.toString(),
            "aliases written out",
            "[".repeat(100_000),
            "50 levels",
            "[&a x" + ", *a".repeat(1001) + "]",
            "1000 aliases",
            "#".repeat((1 << 20) + 1),
            "1 MiB");
    for (Map.Entry<String, String> limit : reasons.entrySet()) {
      write("r.yaml", limit.getKey());
      assertThat(problem(load())).contains(limit.getValue());
    }
  }

  @Test
  @Timeout(value = 60, threadMode = Timeout.ThreadMode.SEPARATE_THREAD)
  void onlyRegularFilesAreOpened() throws Exception {
    Path pipe = folder.resolve("pipe");
    assertThat(new ProcessBuilder("mkfifo", pipe.toString()).start().waitFor()).isZero();
    assertThat(problem(load(pipe))).contains("not a regular file");
    assertThat(problem(RuleLoader.load(Map.of("yaml", "{list: a, file: " + pipe + "}"))))
        .contains("not a regular file");
    Path loop = Files.createSymbolicLink(folder.resolve("loop"), Path.of("loop"));
    assertThat(problem(load(loop))).contains("cannot be read");
    assertThat(problem(load(folder.resolve("nothing")))).contains("no such file");
    write("a/".repeat(20) + "r.yaml", "when: true");
    assertThat(problem(load())).contains("nested 20 deep");
  }

  @Test
  void foldersAreReadRecursivelyAndEachFileOnce() throws IOException {
    write("..2026_01_01/mounted.yaml", "when: true");
    Files.createSymbolicLink(folder.resolve("..data"), Path.of("..2026_01_01"));
    Files.createSymbolicLink(folder.resolve("mounted.yaml"), Path.of("..data/mounted.yaml"));
    Files.createSymbolicLink(folder.resolve(".#mounted.yaml"), Path.of("an editor's lock"));
    Path nested = write("web/nested.YML", "when: true");
    Files.createSymbolicLink(folder.resolve("web/up"), folder);
    for (String other : List.of("a.yaml~", "a.yaml.bak", "#a.yaml#", ".git/a.yaml", "README.md")) {
      write(other, "[");
    }
    write("empty.yaml", "# Nothing yet\n");
    RuleSet found = RuleLoader.load(Map.of("files", folder + " , " + nested));
    assertThat(found.problems()).isEmpty();
    assertThat(found.rules()).map(Rule::name).containsExactly("mounted", "nested");
  }

  @Test
  void filesAsPeopleSaveThemGiveTheSameRule() throws IOException {
    // So many pairs of surrogates lie across each boundary of the parser's buffer.
    String label = "é" + "😀".repeat(1500);
    String text = "when: >-\n  true\nmessage: " + label + "\n";
    Path file = folder.resolve("r.yaml");
    for (byte[] bytes :
        List.of(
            ("\uFEFF" + text.replace("\n", "\r\n")).getBytes(UTF_8),
            (" \n" + text.replace(">-", ">- ").replace("😀\n", "😀 \t\n")).getBytes(UTF_8),
            ("\n" + text).getBytes(UTF_8),
            text.getBytes(UTF_16),
            ("\uFEFF" + text).getBytes(UTF_16LE))) {
      Files.write(file, bytes);
      assertThat(load().problems()).isEmpty();
      assertThat(load().documents().get("r").settings())
          .isEqualTo(Map.of("when", "true", "message", label));
    }
    for (byte[] bytes : List.of(text.getBytes(ISO_8859_1), "when: true".getBytes(UTF_16LE))) {
      Files.write(file, bytes);
      assertThat(problem(load())).contains("Save it as UTF-8");
    }
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '¦',
      quoteCharacter = '`',
      textBlock =
          """
          ¦ # Who§ a,b §§22 # ssh§x#y§10.0.0.0/8
          , column: who ¦ n,Who§1,"a,b"§§2, 22 §3,x#y§4,10.0.0.0/8§5,
          , column: who ¦ \uFEFFwho;n§a,b;1§22;"2§3"§x#y;4§10.0.0.0/8;5§;
          , column: who ¦ "n"\t"who"§1\ta,b§\t22§3\tx#y§4\t10.0.0.0/8
          """)
  void aListsFileHasLinesOrAColumn(String column, String text) throws IOException {
    write("lists/who.txt", text.replace("§", "\r\n"));
    write("lists/who.yaml", "{list: who, file: who.txt" + (column == null ? "" : column) + "}");
    write("r.yaml", "when: value in lists.who");
    assertThat(load().problems()).isEmpty();
    Rule rule = load().rules().get(0);
    assertThat(
            Stream.of("a,b", 22, "x#y", "10.1.1.1", "a", "who", "Who", "", "1", "11.0.0.0")
                .filter(
                    value ->
                        rule.match(new SinkRecord("t", 0, null, null, null, value, 0)) != null))
        .map(Object::toString)
        .containsExactly("a,b", "22", "x#y", "10.1.1.1");
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '¦',
      value = {
        "SECRET,b§1,2 ¦ line 1: The first row",
        "a,b§1,2§SECRET,x,y ¦ line 3: This row has 3 fields",
        "a,b§1,2§\"SECRET,x ¦ not CSV",
        "a§1§10.0.0.9-10.0.0.1 ¦ line 3: A range must"
      })
  void aBadCsvFileIsRefusedUnquoted(String text, String message) throws IOException {
    write("a.csv", text.replace('§', '\n'));
    write("a.yaml", "{list: a, file: a.csv, column: a}\n---\nwhen: key in lists.a");
    assertThat(problem(load())).contains("a.csv", message).doesNotContain("SECRET", "10.0.0.9");
  }

  private Path write(String name, String text) throws IOException {
    Path file = folder.resolve(name);
    Files.createDirectories(file.getParent());
    return Files.writeString(file, text);
  }

  private RuleSet load() {
    return load(folder);
  }

  private static RuleSet load(Path path) {
    return RuleLoader.load(Map.of("files", path.toString()));
  }

  private static String problem(RuleSet found) {
    assertThat(found.problems()).hasSize(1);
    return found.problems().get(0).message();
  }
}
