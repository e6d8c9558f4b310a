package io.firn.snowflake.sql;

import io.firn.common.Failure;
import io.firn.snowflake.Background;
import io.firn.snowflake.LazyResource;
import java.sql.Connection;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.concurrent.TimeoutException;
import java.util.function.Supplier;
import java.util.regex.Pattern;

/**
 * A JDBC session that logs in on first use and again whenever it has expired. Thread-safe;
 * statements of several threads run side by side. An error is thrown as a {@link Failure} whose
 * cause is the driver's exception.
 */
public final class SqlSession implements AutoCloseable {
  /** The session, or the master token that renews it, is gone: the statement was not run. */
  private static final Set<Integer> EXPIRED =
      Set.of(390104, 390110, 390111, 390112, 390113, 390114, 390115, 390318);

  /** SQLSTATE classes: no data, unsupported, bad data, constraint, syntax or access. */
  private static final Set<String> PERMANENT = Set.of("02", "0A", "22", "23", "42");

  /** SQLSTATEs that call for a new login: a broken connection, or a session with no warehouse. */
  private static final Pattern NEEDS_NEW_SESSION = Pattern.compile("(08|58|XX)...|57P03");

  private static final Set<Integer> MISSING_OBJECT = Set.of(2003, 2043);

  private static final String NO_WAREHOUSE = "57P03";
  private static final int QUOTA_SPENT = 90073;

  private final LazyResource<Connection> connections;
  private final Duration deadline;

  /** Statements on a connection, which the work neither keeps nor closes. */
  public interface Work<T> {
    T on(Connection connection) throws SQLException;
  }

  /** Reads the current row. */
  public interface RowReader<T> {
    T read(ResultSet row) throws SQLException;
  }

  public SqlSession(Supplier<Connection> login, Duration statementLimit) {
    this.connections = new LazyResource<>("connection to Snowflake", login);
    this.deadline = statementLimit.multipliedBy(3).dividedBy(2);
  }

  /**
   * Runs the work, which must be safe to repeat: it starts again if the session ends under it.
   *
   * @param what completes "Could not ..." in an error
   */
  public <T> T run(String what, Work<T> work) {
    Connection connection = connections.get();
    try {
      // The driver's timeout only asks Snowflake to cancel, and retries that request for days.
      return Background.within(deadline, () -> runOn(connection, what, work));
    } catch (TimeoutException e) {
      connections.discard(connection);
      throw Failure.tryLater(
          "Could not %s: no answer in %d s.".formatted(what, deadline.toSeconds()));
    }
  }

  private <T> T runOn(Connection first, String what, Work<T> work) {
    for (int attempt = 1; ; attempt++) {
      Connection connection = attempt == 1 ? first : connections.get();
      try {
        return work.on(connection);
      } catch (SQLException e) {
        boolean expired = EXPIRED.contains(e.getErrorCode()) || !connections.isCurrent(connection);
        if (expired
            || e.getSQLState() == null
            || NEEDS_NEW_SESSION.matcher(e.getSQLState()).matches()) {
          connections.discard(connection);
        }
        if (!expired || attempt == 2 || Thread.currentThread().isInterrupted()) {
          throw new Failure(
              isPermanent(e) && !expired ? Failure.Kind.FATAL : Failure.Kind.TRY_LATER,
              "Could not %s: %s".formatted(what, oneLine(e)),
              e);
        }
      }
    }
  }

  /** Runs DDL. The advice is added to the error if the role lacks a privilege for it. */
  public void execute(String what, String sql, String advice) {
    try {
      run(
          what,
          connection -> {
            try (Statement statement = connection.createStatement()) {
              return statement.execute(sql);
            }
          });
    } catch (Failure e) {
      throw isMissingPrivilege(e) ? withAdvice(e, advice) : e;
    }
  }

  public <T> List<T> query(String what, String sql, RowReader<T> reader) {
    return run(
        what,
        connection -> {
          try (Statement statement = connection.createStatement();
              ResultSet rows = statement.executeQuery(sql)) {
            List<T> result = new ArrayList<>();
            while (rows.next()) {
              result.add(reader.read(rows));
            }
            return result;
          }
        });
  }

  /** Whether Snowflake said that an object does not exist, or is hidden from the role. */
  public static boolean isMissingObject(Failure failure) {
    return failure.getCause() instanceof SQLException e
        && MISSING_OBJECT.contains(e.getErrorCode());
  }

  /** Whether Snowflake said that the role lacks a privilege on an object. */
  public static boolean isMissingPrivilege(Failure failure) {
    return failure.getCause() instanceof SQLException e && "42501".equals(e.getSQLState());
  }

  /**
   * A warehouse that cannot resume, as when its quota is spent, has the SQLSTATE of bad data and
   * one of several codes. Snowflake's own first word tells it apart, since no name can stand there.
   */
  public static boolean isAboutWarehouse(Failure failure) {
    return failure.getCause() instanceof SQLException e
        && (NO_WAREHOUSE.equals(e.getSQLState())
            || e.getErrorCode() == QUOTA_SPENT
            || oneLine(e).startsWith("Warehouse '"));
  }

  /** Whether Snowflake said that an object of that name exists, though the role may not see it. */
  static boolean isExistingObject(Failure failure) {
    return failure.getCause() instanceof SQLException e && "42710".equals(e.getSQLState());
  }

  /** The same failure, made fatal, with its remedy. */
  static Failure withAdvice(Failure failure, String advice) {
    return Failure.fatal(failure.getMessage() + " " + advice, failure.getCause());
  }

  static boolean isPermanent(SQLException e) {
    return e.getSQLState() != null && PERMANENT.stream().anyMatch(e.getSQLState()::startsWith);
  }

  static String oneLine(Exception e) {
    return String.valueOf(e.getMessage()).replaceAll("\\s+", " ").strip();
  }

  /** Logs out without waiting. */
  @Override
  public void close() {
    connections.close();
  }
}
