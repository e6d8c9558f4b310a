package io.firn.fuzz;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import com.google.common.base.Throwables;
import io.firn.alert.RaiseAlerts;
import io.firn.alert.destination.BodyTemplate;
import io.firn.alert.expression.IpRanges;
import io.firn.alert.journal.Decoder;
import io.firn.alert.journal.Encoder;
import io.firn.alert.journal.Entry;
import io.firn.alert.journal.EntryFormat;
import io.firn.alert.journal.Matches;
import io.firn.alert.journal.Notice;
import io.firn.alert.journal.RaisedAlert;
import io.firn.alert.journal.Tick;
import io.firn.alert.journal.ValueFormat;
import io.firn.alert.rule.Match;
import io.firn.common.Failure;
import io.firn.connect.AmqpHeaderConverter;
import io.firn.delivery.OffsetToken;
import io.firn.row.ColumnType;
import io.firn.row.ColumnTypes;
import io.firn.row.JsonRenderer;
import io.firn.row.Rows;
import io.firn.row.Split;
import io.firn.row.TableName;
import io.firn.row.TimeParser;
import io.firn.row.TopicMap;
import io.firn.snowflake.highperformance.BothPaths;
import io.firn.tools.emulator.store.SqlError;
import io.firn.tools.emulator.syntax.QueryParser;
import io.firn.tools.emulator.syntax.SqlTokens;
import java.lang.reflect.Constructor;
import java.lang.reflect.InvocationTargetException;
import java.lang.reflect.Method;
import java.time.OffsetDateTime;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;
import java.util.stream.Stream;
import org.apache.kafka.common.config.ConfigException;
import org.apache.kafka.connect.data.SchemaAndValue;
import org.apache.kafka.connect.sink.SinkRecord;

/**
 * The parsers that Firn has of its own. Each may refuse an input only in the way that its callers
 * expect.
 */
enum Parser {
  JSON(
      "{\"a\":[1,{\"k\":null}],\"b\":120,\"c\":10.5,\"d\":\"xé\\n\\u00e9\",\"e\":true}",
      "{ \"f\": {\"a\": 1e3}, \"g\": [], \"h\": -7, \"j\": \"abc\" }\n") {
    @Override
    boolean check(byte[] input) {
      return PATHS.check(input);
    }
  },
  TIMES("2026-05-04 08:00:00.5 -07:00", "Mon, 04 May 2026 08:00:00 GMT", "1777906800.5") {
    @Override
    boolean check(byte[] input) {
      OffsetDateTime time = TimeParser.parse(text(input));
      if (time != null && time.getYear() >= 1 && time.getYear() <= 9999) {
        assertThat(TimeParser.parse(time.toString())).isEqualTo(time);
      }
      return time != null;
    }
  },
  AMQP_HEADERS {
    @Override
    List<byte[]> seeds() {
      return Stream.of("a1026869", "810000000000000007", "83000001900000ffff", "c00502a1016141")
          .map(HexFormat.of()::parseHex)
          .toList();
    }

    @Override
    boolean check(byte[] input) {
      SchemaAndValue header = new AmqpHeaderConverter().toConnectHeader("t", "name", input);
      JsonRenderer json = new JsonRenderer(true);
      return json.escaping(() -> json.render(header.schema(), header.value())) != null;
    }
  },
  RULE_FILES(
      """
      name: brute
      when: value.text.contains('Failed') && inRange(value.ip, '192.0.2.0/24')
      group.by: value.ip
      window: 60s
      having: window.count >= 5
      message: "{{ window.count }} from {{ value.ip }}"
      """,
      """
      name: steps
      group.by: value.ip
      window: 10m
      steps:
        - {when: "value.text.matches('F.*d')", times: 5}
        - {when: value.n > 1, absent: true}
      """) {
    @Override
    boolean check(byte[] input) {
      return loadsAndRuns(input);
    }
  },
  SIGMA(
      """
      title: Failures
      name: failures
      logsource: {product: linux}
      level: high
      detection:
        one:
          text|contains|all: ['Fail?d', 'p*d']
          ip|cidr: 192.0.2.0/24
        other_a: {text|re|i: '^f(a|b)+il\\w{2}', n|gte: 1}
        other_b: {text|windash|base64offset|contains: ' -enc'}
        words: [password]
        condition: (one and 1 of other_*) or not words
      ---
      title: Many
      correlation:
        type: event_count
        rules: [failures]
        group-by: [ip]
        timespan: 5m
        condition: {gte: 3}
      """) {
    @Override
    boolean check(byte[] input) {
      return loadsAndRuns(input);
    }
  },
  JOURNAL {
    @Override
    List<byte[]> seeds() {
      Encoder out = new Encoder();
      ValueFormat.write(out, Map.of("a", List.of(1L, "b", 2.5)));
      Entry entry = new Entry(Entry.Kind.MATCHES, out.toBytes());
      return List.of(out.toBytes(), new EntryFormat("sink").write(0, entry).value());
    }

    /**
     * Its readers take any RuntimeException for a corrupt body, and a later format fails the task.
     * A hang or an Error is a fault.
     */
    @Override
    boolean check(byte[] input) {
      List<Entry> entries = new ArrayList<>();
      var unused = accepts(Failure.class, () -> entries.add(new EntryFormat("sink").read(input)));
      if (!entries.isEmpty() && entries.get(0) != null) {
        return accepts(RuntimeException.class, entries.get(0)::body);
      }
      List<Consumer<Decoder>> readers =
          List.of(ValueFormat::read, Matches::read, Tick::read, Notice::read, RaisedAlert::readAll);
      boolean any = false;
      for (Consumer<Decoder> reader : readers) {
        any |= accepts(RuntimeException.class, () -> reader.accept(new Decoder(input)));
      }
      return any;
    }
  },
  COLUMN_TYPES(
      "OBJECT(a NUMBER(38,0) NOT NULL, \"b c\" MAP(VARCHAR(9), ARRAY(TIMESTAMP_NTZ(6))))") {
    @Override
    boolean check(byte[] input) {
      String reader = "io.firn.snowflake.sql.DeclaredTypes";
      var unused = call(reader, "inIcebergDdl", "create table t (\n\tA " + text(input) + "\n)");
      return !call(reader, "described", text(input)).equals(ColumnType.OTHER);
    }
  },
  EMULATORS_SQL(
      "WITH t AS (SELECT a:b[0]::int AS n, 'x''y' FROM s.\"T\") SELECT SUM(n) OVER (ORDER BY n) FROM t"
          + " WHERE n BETWEEN 1 AND 2.5e1 ORDER BY 1 LIMIT 3") {
    @Override
    boolean check(byte[] input) {
      return accepts(SqlError.class, () -> new QueryParser(new SqlTokens(text(input))).query());
    }
  },
  SETTINGS_AND_TOKENS(
      "price:NUMBER(12,2),at:TIMESTAMP_TZ",
      "orders:T1,'logs-(.*)':S.\"t $1\"",
      "{\"text\": \"{{ message }} {{ details.group }}\"}",
      "2001:db8::ffff:192.0.2.1/96",
      "41:e3-1f") {
    @Override
    boolean check(byte[] input) {
      String text = text(input);
      List<Runnable> parsers =
          List.of(
              () -> ColumnTypes.parse(text),
              () -> TableName.parse(text),
              () -> Split.parse(text),
              () -> IpRanges.parse(List.of(text)),
              () -> call(TopicMap.class.getName(), "new", text, true, true),
              () -> call(BodyTemplate.class.getName(), "new", text));
      boolean any =
          accepts(Failure.class, () -> call(OffsetToken.class.getName(), "parse", text, "channel"));
      for (Runnable parser : parsers) {
        any |= accepts(IllegalArgumentException.class, parser);
      }
      return any;
    }
  };

  private static final BothPaths PATHS = new BothPaths();
  private static final Object EVENT =
      Rows.json("{'text': 'Failed password -enc', 'ip': '192.0.2.7', 'n': 2, 'l': [{'k': null}]}");

  @SuppressWarnings("ImmutableEnumChecker") // List.of is immutable.
  private final List<String> seeds;

  Parser(String... seeds) {
    this.seeds = List.of(seeds);
  }

  List<byte[]> seeds() {
    return seeds.stream().map(seed -> seed.getBytes(UTF_8)).toList();
  }

  /** Returns whether the input was accepted, and throws if the parser is at fault. */
  abstract boolean check(byte[] input);

  private static String text(byte[] input) {
    return new String(input, UTF_8);
  }

  private static boolean accepts(Class<? extends RuntimeException> refusal, Runnable parser) {
    try {
      parser.run();
      return true;
    } catch (RuntimeException e) {
      if (refusal.isInstance(e)) {
        return false;
      }
      throw e;
    }
  }

  private static boolean loadsAndRuns(byte[] yaml) {
    try (RaiseAlerts<SinkRecord> rules = new RaiseAlerts<>()) {
      Map<String, String> settings = Map.of("yaml", text(yaml), "sigma.logsource", "t:*");
      if (!accepts(ConfigException.class, () -> rules.configure(settings))) {
        return false;
      }
      SinkRecord record = rules.apply(new SinkRecord("t", 0, null, "key", null, EVENT, 0));
      List<Match> matches = Match.takeFrom(record);
      matches.forEach(match -> match.capture(record, error -> {}));
      return !matches.isEmpty();
    }
  }

  /** Calls a static method, or with "new" a constructor, that only its own package may. */
  private static Object call(String type, String name, Object... arguments) {
    try {
      if (name.equals("new")) {
        Constructor<?> constructor = Class.forName(type).getDeclaredConstructors()[0];
        constructor.setAccessible(true);
        return constructor.newInstance(arguments);
      }
      Method method =
          Arrays.stream(Class.forName(type).getDeclaredMethods())
              .filter(each -> each.getName().equals(name))
              .findAny()
              .orElseThrow();
      method.setAccessible(true);
      return method.invoke(null, arguments);
    } catch (InvocationTargetException e) {
      Throwables.throwIfUnchecked(e.getCause());
      throw new AssertionError(e);
    } catch (ReflectiveOperationException e) {
      throw new LinkageError(type + "." + name, e);
    }
  }
}
