package io.firn.snowflake.channel;

import io.firn.row.Names;
import io.firn.row.TableName;
import io.firn.snowflake.SingleFlight;
import io.firn.snowflake.SnowflakeSettings;
import io.firn.snowflake.SnowflakeSettings.Service;
import io.firn.snowflake.sql.Sql;
import io.firn.snowflake.sql.SqlSession;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * Looks at a table's channels on both services. Opening one would create it, or fence its writer.
 */
public final class ChannelCatalog {
  private final SnowflakeSettings settings;
  private final SqlSession session;
  private final SingleFlight<Question, List<Entry>> listings = new SingleFlight<>(this::read);

  /**
   * @param name in upper case
   */
  record Entry(Service service, String table, String name, @Nullable String token) {}

  private record Question(TableName table, String pattern) {}

  /** Channels as they were at some moment after they were asked for. */
  record Listing(List<Entry> entries) {
    Optional<Entry> find(Service service, String name) {
      String folded = Names.fold(name);
      return entries.stream()
          .filter(entry -> entry.service() == service && entry.name().equals(folded))
          .findAny();
    }

    List<String> names(Service service) {
      return entries.stream().filter(entry -> entry.service() == service).map(Entry::name).toList();
    }
  }

  public ChannelCatalog(SnowflakeSettings settings, SqlSession session) {
    this.settings = settings;
    this.session = session;
  }

  /** At least those of the table's channels whose names start so, in any letter case. */
  Listing startingWith(TableName table, String prefix) {
    return new Listing(listings.get(new Question(table, prefix + "%")));
  }

  private List<Entry> read(Question question) {
    TableName table = question.table();
    // IN SCHEMA covers the table and its default pipe, whether or not that pipe exists.
    return session
        .query(
            "list the channels of " + table,
            "SHOW CHANNELS %s IN SCHEMA %s"
                .formatted(Sql.like(question.pattern()), settings.qualifiedSchema(table)),
            row ->
                new Entry(
                    "PIPE".equalsIgnoreCase(row.getString("parent_domain"))
                        ? Service.HIGH_PERFORMANCE
                        : Service.CLASSIC,
                    String.valueOf(row.getString("table_name")),
                    Names.fold(Sql.resolve(row.getString("name"))),
                    row.getString("offset_token")))
        .stream()
        .filter(entry -> List.of(table.name(), Sql.quote(table.name())).contains(entry.table()))
        .toList();
  }
}
