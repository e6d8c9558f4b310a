package io.firn.tools.cli.copy;

import io.firn.common.Failure;
import io.firn.delivery.Channel;
import io.firn.row.TableName;
import io.firn.schema.Column;
import io.firn.schema.Fit;
import io.firn.schema.Fitter;
import io.firn.schema.SchemaChange;
import io.firn.schema.TableShape;
import io.firn.snowflake.account.Snowflake;
import io.firn.snowflake.sql.SqlSession;
import java.sql.SQLException;
import java.util.List;
import org.apache.kafka.connect.data.Schema;
import org.apache.kafka.connect.data.SchemaBuilder;
import org.apache.kafka.connect.data.Struct;
import org.apache.kafka.connect.sink.SinkRecord;
import org.jspecify.annotations.Nullable;

/**
 * The copying of one table. After a failure or an ALTER TABLE, it reopens the channel and continues
 * from its offset token, just as a new run would.
 */
final class Copy {
  /**
   * The name does not depend on the source. A copy from a second source into the same table then
   * finds the first one's token, and is refused.
   */
  private static final String CHANNEL = "FIRN_COPY";

  private static final int MAX_FAILURES = 6;

  /**
   * What to copy.
   *
   * @param cursor none for the primary key
   * @param after the position to take if the token is lost, or none
   */
  record Request(
      SourceUrl from, String table, TableName to, List<String> cursor, List<String> after) {}

  /** Ends an attempt, since the table must change before the next row fits. */
  private static final class AlterNeeded extends RuntimeException {
    private static final long serialVersionUID = 1L;
    final transient SchemaChange change;

    AlterNeeded(SchemaChange change) {
      this.change = change;
    }
  }

  private final Request request;
  private final Snowflake snowflake;
  private final SqlSession session;
  private final ProgressBar progress;
  private long rowsAtFirst = -1;
  private long rowsAtLastOpen = -1;
  private int failures;
  private boolean rescued;

  Copy(Request request, Snowflake snowflake, SqlSession session, ProgressBar progress) {
    this.request = request;
    this.snowflake = snowflake;
    this.session = session;
    this.progress = progress;
  }

  /** Throws a Failure that is fatal if its cause lies with this table, and otherwise is not. */
  CopyResult run() throws SQLException, InterruptedException {
    TargetTable target = new TargetTable(snowflake, session, request.to());
    while (true) {
      try (SourceDatabase database = request.from().connect()) {
        SourceTable table = database.describe(request.table());
        try {
          return attempt(new Keyset(database, table, request.cursor()), target);
        } catch (AlterNeeded needed) {
          target.alter(needed.change);
        }
      } catch (Failure e) {
        backOff(e);
      } finally {
        progress.endLine();
      }
    }
  }

  private void backOff(Failure e) throws InterruptedException {
    if (e.kind() == Failure.Kind.FATAL) {
      throw e;
    } else if (e.kind() == Failure.Kind.CHANNEL_TAKEN) {
      throw new Failure(
          e.kind(), e.getMessage() + " Another firn copy has taken over this table.", null);
    } else if (++failures >= MAX_FAILURES) {
      throw Failure.tryLater(e.getMessage() + " Run the command again to continue.");
    }
    progress.note(e.getMessage() + " Trying again.");
    Thread.sleep(500L << failures);
  }

  private CopyResult attempt(Keyset source, TargetTable target) throws SQLException {
    target.createIfMissing(source.table);
    Channel channel = snowflake.streaming().open(target.name, CHANNEL, null);
    try {
      Position start = Resumption.find(source, target, channel, request.after());
      progress.start(source.countAfter(start.last()));
      if (start.rows() > 0 && !start.token().equals(channel.opened().token())) {
        // The position came from --after. Store it as the token, even if there is no new row.
        channel.close();
        channel = snowflake.streaming().open(target.name, CHANNEL, start.token());
      }
      failures = start.rows() > rowsAtLastOpen ? 0 : failures;
      rowsAtLastOpen = start.rows();
      rowsAtFirst = rowsAtFirst < 0 ? start.rows() : rowsAtFirst;
      Position end = send(source, target, channel, start);
      progress.finish();
      return new CopyResult(
          target.name,
          end,
          end.rows() - rowsAtFirst,
          source.countThrough(end.last()),
          target.count(),
          rescued);
    } finally {
      channel.close();
    }
  }

  private Position send(Keyset source, TargetTable target, Channel channel, Position start)
      throws SQLException {
    TableShape shape = target.shape();
    List<Column> missing = TargetTable.missing(source.table, shape.columns());
    if (shape.evolvable() && !missing.isEmpty()) {
      throw new AlterNeeded(new SchemaChange(missing, List.of(), List.of()));
    }
    Fitter fitter = target.fitter(shape);
    TypeCheck types = new TypeCheck(source.table, shape);
    RowSender sender = new RowSender(snowflake.streaming(), channel, shape, start);
    SchemaBuilder fields = SchemaBuilder.struct();
    source
        .table
        .columns()
        .forEach(column -> fields.field(column.name(), column.mapping().form().schema));
    Schema schema = fields.build();
    source.read(
        start.last(),
        (row, cursorValues) -> {
          SinkRecord record = record(source.table, schema, row);
          Fit fit = fitter.fit(record);
          if (fit instanceof Fit.Row fitted && fitted.rescued()) {
            fit = types.problem(row, fitted).<Fit>map(Fit.Rejected::new).orElse(fit);
          }
          if (fit instanceof Fit.Row fitted) {
            sender.add(fitted, cursorValues);
            rescued |= fitted.rescued();
            progress.step();
            return;
          }
          sender.finish();
          throw fit instanceof Fit.Rejected rejected
              ? RowSender.unstorable(start.movedTo(cursorValues, 0), rejected.reason())
              : new AlterNeeded(fitter.changeFor(List.of(record)));
        });
    sender.finish();
    return sender.position();
  }

  private static SinkRecord record(SourceTable table, Schema schema, @Nullable Object[] row) {
    Struct value = new Struct(schema);
    for (int i = 0; i < table.columns().size(); i++) {
      value.put(schema.fields().get(i), row[i]);
    }
    return new SinkRecord(table.name(), 0, null, null, schema, value, 0);
  }
}
