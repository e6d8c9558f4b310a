package io.firn.snowflake.retype;

import io.firn.snowflake.sql.SqlSession;
import java.sql.Statement;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.TreeMap;

/** Runs SQL, one statement to a transaction. Errors are those of {@link SqlSession}. */
public interface Statements {
  /** Each row's values as text, by their names in any letter case. A NULL is empty. */
  List<Map<String, String>> query(String sql);

  /** Returns the number of rows changed, which is 0 for DDL. */
  long change(String sql);

  static Statements on(SqlSession session) {
    return new Statements() {
      @Override
      public List<Map<String, String>> query(String sql) {
        return session.query(
            "read the table",
            sql,
            row -> {
              Map<String, String> values = new TreeMap<>(String.CASE_INSENSITIVE_ORDER);
              for (int i = 1; i <= row.getMetaData().getColumnCount(); i++) {
                values.put(
                    row.getMetaData().getColumnLabel(i),
                    Objects.requireNonNullElse(row.getString(i), ""));
              }
              return values;
            });
      }

      @Override
      public long change(String sql) {
        return session.run(
            "change the table",
            connection -> {
              try (Statement statement = connection.createStatement()) {
                return statement.execute(sql) ? 0 : Math.max(0, statement.getLargeUpdateCount());
              }
            });
      }
    };
  }
}
