package io.firn.tools.emulator.sql;

import io.firn.tools.emulator.store.Store;
import io.firn.tools.emulator.store.Type;
import java.io.IOException;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.List;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** A statement that has been checked and has not yet done anything. */
public record Plan(Kind kind, List<Heading> columns, Action action) {
  /** The kinds of statement, with their numbers in Snowflake's protocol. */
  public enum Kind {
    SELECT(0x1000),
    INSERT(0x3100),
    UPDATE(0x3200),
    DELETE(0x3300),
    MERGE(0x3400),
    ALTER_SESSION(0x4100),
    USE(0x4300),
    SHOW(0x4400),
    DESCRIBE(0x4500),
    TRANSACTION(0x5000),
    DDL(0x6000);

    public final int id;

    Kind(int id) {
      this.id = id;
    }
  }

  /** A column of a result. */
  public record Heading(String name, Type type) {}

  /** Takes a result's rows, each with the Java values that {@link Type.Kind} describes. */
  public interface Rows {
    void add(@Nullable Object[] row) throws IOException;

    /** Receives the DuckDB statement that will produce the rows, so that it can be cancelled. */
    default void comeFrom(Statement statement) {}
  }

  /** Carries the statement out. */
  public interface Action {
    void run(Rows rows) throws SQLException, IOException;
  }

  static final String DONE = "Statement executed successfully.";

  private static final List<Heading> STATUS = List.of(new Heading("status", Type.VARCHAR));

  /** The work gives the status to show. */
  static Plan ddl(Store store, Store.Work<String> work) {
    return new Plan(Kind.DDL, STATUS, rows -> rows.add(new Object[] {store.write(work)}));
  }

  static Plan of(Kind kind, Runnable effect) {
    return new Plan(
        kind,
        STATUS,
        rows -> {
          effect.run();
          rows.add(new Object[] {DONE});
        });
  }

  /** A result of SHOW or DESC. Every column is text, except {@code created_on}. */
  static Plan listing(Kind kind, String columns, List<@Nullable Object[]> listed) {
    List<Heading> headings =
        Stream.of(columns.split(", "))
            .map(
                name ->
                    new Heading(
                        name, name.equals("created_on") ? Type.TIMESTAMP_LTZ : Type.VARCHAR))
            .toList();
    return new Plan(
        kind,
        headings,
        rows -> {
          for (@Nullable Object[] row : listed) {
            rows.add(row);
          }
        });
  }
}
