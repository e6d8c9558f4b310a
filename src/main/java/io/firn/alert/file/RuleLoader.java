package io.firn.alert.file;

import static io.firn.alert.file.RuleSet.FILES;
import static io.firn.alert.file.RuleSet.RULES;
import static io.firn.alert.file.RuleSet.YAML;

import io.firn.alert.file.RuleSet.Problem;
import io.firn.alert.rule.Rule;
import io.firn.alert.rule.RuleParser;
import io.firn.common.SettingsReader;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** One reading of a transform's flat rules, inline YAML and files. */
public final class RuleLoader {
  private final Map<String, String> settings;
  private final FileListing listing;
  private final Map<String, RuleDocument> documents = new LinkedHashMap<>();
  private final List<Rule> rules = new ArrayList<>();
  private final List<Problem> problems = new ArrayList<>();
  private final RuleSet result = new RuleSet(rules, documents, problems);

  /** Reads the rules of a transform with these settings, such as {@code files}. It never throws. */
  public static RuleSet load(Map<String, String> settings) {
    return new RuleLoader(settings).result();
  }

  RuleLoader(Map<String, String> settings) {
    this.settings = settings;
    SettingsReader transform = new SettingsReader(settings);
    listing = FileListing.of(transform.list(FILES));
    listing.problems().forEach(problem -> problems.add(new Problem(FILES, problem)));
    if (transform.has(YAML)) {
      // Not stripped, which would change the first line's indentation and all line numbers.
      attempt(YAML, () -> read(YAML, "", settings.getOrDefault(YAML, "")));
    }
    for (Path file : listing.files().keySet()) {
      String name = String.valueOf(file.getFileName()).replaceFirst("\\.[^.]*$", "");
      attempt(FILES, () -> read(file.toString(), name, TextFiles.read(file, YamlReader.MAX_SIZE)));
    }
    compileFlat(transform);
    documents.values().forEach(this::compile);
  }

  RuleSet result() {
    return result;
  }

  /** The state of the files just before they were read. */
  Object stamps() {
    return listing;
  }

  /** Equal to {@link #stamps} unless a file has changed since. */
  Object stampsNow() {
    return FileListing.of(new SettingsReader(settings).list(FILES));
  }

  /** Whether a rule of the earlier reading is gone. */
  boolean lacksPartOf(@Nullable RuleLoader earlier) {
    return earlier != null && !documents.keySet().containsAll(earlier.documents.keySet());
  }

  private void attempt(String setting, Runnable reading) {
    try {
      reading.run();
    } catch (FileProblem e) {
      problems.add(new Problem(setting, e.getMessage()));
    }
  }

  /** Each kind of document is known by a key that only it has. */
  private void read(String file, String defaultName, String text) {
    for (YamlNode node : YamlReader.read(file, text)) {
      if (node instanceof YamlNode.Mapping document && RuleDocument.isRule(document)) {
        add(new RuleDocument(file, defaultName, document));
      } else {
        throw new FileProblem(
            file,
            node.line(),
            "This is not a rule, which has the key when or steps at the start of a line.");
      }
    }
  }

  private void add(RuleDocument document) {
    RuleDocument earlier = documents.putIfAbsent(document.name(), document);
    if (earlier != null) {
      throw new FileProblem(
          document.place("name"),
          "Another rule is named %s too (%s). Give each a name of its own."
              .formatted(document.name(), earlier.place("name")));
    }
  }

  private void compileFlat(SettingsReader transform) {
    if (transform.has(RULES)) {
      rules.addAll(RuleParser.parse(transform));
    } else if (transform.list(FILES).isEmpty() && !transform.has(YAML)) {
      transform.problem(
          RULES, "List the names of the rules, such as outlier,brute. Or set files or yaml.");
    } else {
      transform.refuseUnread(RULES);
    }
    transform.problems().forEach((key, message) -> problems.add(new Problem(key, message)));
    for (String name : transform.list(RULES)) {
      if (documents.containsKey(name)) {
        problems.add(result.problem(name, "name", "The setting rules lists " + name + " too."));
      }
    }
  }

  private void compile(RuleDocument document) {
    String prefix = RULES + "." + document.name() + ".";
    Map<String, String> flat = new HashMap<>(Map.of(RULES, document.name()));
    document.settings().forEach((key, value) -> flat.put(prefix + key, value));
    SettingsReader reader = new SettingsReader(flat);
    rules.addAll(RuleParser.parse(reader));
    reader
        .problems()
        .forEach(
            (key, message) ->
                problems.add(
                    result.problem(
                        document.name(), key.replace(prefix, ""), message.replace(prefix, ""))));
  }
}
