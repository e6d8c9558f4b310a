package io.firn.tools.emulator.store;

import static java.util.stream.Collectors.joining;

import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.regex.Pattern;

/** An object's full name, such as database, schema and table, each part as Snowflake stores it. */
public record Name(List<String> parts) {
  private static final Pattern PLAIN = Pattern.compile("[A-Z_][A-Z0-9_$]*");

  public static Name of(String... parts) {
    return new Name(List.of(parts));
  }

  /** The stored form of one identifier as a client spells it: quoted and exact, or folded. */
  public static String resolve(String spelled) {
    return spelled.length() > 1 && spelled.startsWith("\"") && spelled.endsWith("\"")
        ? spelled.substring(1, spelled.length() - 1).replace("\"\"", "\"")
        : spelled.toUpperCase(Locale.ROOT);
  }

  /** The reverse of {@link #resolve}, with quotes only where they are needed. */
  public static String spell(String stored) {
    return PLAIN.matcher(stored).matches() ? stored : '"' + stored.replace("\"", "\"\"") + '"';
  }

  public String last() {
    return parts.get(parts.size() - 1);
  }

  public Name parent() {
    return new Name(parts.subList(0, parts.size() - 1));
  }

  public Name child(String part) {
    List<String> longer = new ArrayList<>(parts);
    longer.add(part);
    return new Name(List.copyOf(longer));
  }

  public boolean within(Name container) {
    int depth = container.parts.size();
    return parts.size() > depth && parts.subList(0, depth).equals(container.parts);
  }

  @Override
  public String toString() {
    return parts.stream().map(Name::spell).collect(joining("."));
  }
}
