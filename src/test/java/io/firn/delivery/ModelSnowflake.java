package io.firn.delivery;

import io.firn.common.Failure;
import io.firn.row.TableName;
import io.firn.schema.Column;
import io.firn.schema.SchemaChange;
import io.firn.schema.TableShape;
import io.firn.schema.Tables;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.BiConsumer;
import java.util.function.IntFunction;

/** Tables and channels in memory, with a hook at which any call can fail or be overtaken. */
public final class ModelSnowflake implements Tables, Channels {
  /** The client refuses a row that has a value in this column. */
  public static final String REFUSED = "REFUSED";

  public final Map<TableName, TableShape> shapes = new LinkedHashMap<>();
  public final Map<TableName, List<Map<String, Object>>> rows = new LinkedHashMap<>();
  public final Map<ChannelKey, Stored> channels = new LinkedHashMap<>();
  public final Set<TableName> unreachable = new HashSet<>();

  /** By the key of the topic's first partition. */
  final Map<ChannelKey, String> identities = new HashMap<>();

  int alters;
  int bookmarkReads;

  /** Runs before and after each call takes effect, so a throw loses the request or the reply. */
  public Runnable network = () -> {};

  public BiConsumer<ChannelKey, String> onCommit = (key, token) -> {};

  /** The server's side of a channel. */
  public static final class Stored {
    public String token;
    long skippedRows;
    public Opening current;
  }

  /** One writer's side of a channel. */
  public final class Opening implements Channel {
    private record Buffered(Map<String, Object> row, String token) {}

    private final ChannelKey key;
    private final Stored stored;
    private final Status opened;
    private final Deque<Buffered> buffer = new ArrayDeque<>();

    /** The client lost a request and does not know: it takes rows, and none ever commits. */
    public boolean stuck;

    Opening(ChannelKey key, Stored stored) {
      this.key = key;
      this.stored = stored;
      opened = new Status(stored.token, stored.skippedRows, "", null);
    }

    @Override
    public String name() {
      return key.topic() + "_" + key.partition();
    }

    @Override
    public Status opened() {
      return opened;
    }

    @Override
    public Map<Integer, String> append(
        TableShape shape, List<Object[]> values, IntFunction<String> token) {
      network.run();
      List<Buffered> batch = new ArrayList<>();
      Map<Integer, String> refused = new HashMap<>();
      for (Object[] value : values) {
        Map<String, Object> row = new HashMap<>();
        for (int i = 0; i < value.length; i++) {
          row.put(shape.columns().get(i).name(), value[i]);
        }
        if (row.get(REFUSED) != null) {
          refused.put(batch.size(), "the client does not like it");
        }
        batch.add(new Buffered(row, token.apply(batch.size())));
      }
      if (refused.isEmpty()) {
        buffer.addAll(batch);
      }
      network.run();
      return refused;
    }

    /** Commits up to this many rows, with the last one's token. */
    public void commit(int count) {
      if (stored.current != this || stuck || buffer.isEmpty()) {
        return;
      }
      for (int i = 0; i < count && !buffer.isEmpty(); i++) {
        rows.get(key.table()).add(buffer.element().row());
        stored.token = buffer.remove().token();
      }
      onCommit.accept(key, stored.token);
    }

    @Override
    public void close() {}
  }

  /** Whether a status reply tells a fenced writer so. The classic SDK's does not. */
  public boolean revealsFencing = true;

  public void commitAll() {
    for (Stored stored : List.copyOf(channels.values())) {
      if (stored.current != null) {
        stored.current.commit(Integer.MAX_VALUE);
      }
    }
  }

  /** Adds the columns that are missing, which invalidates the table's channels. */
  public void addColumns(TableName table, List<Column> added) {
    TableShape shape = shapes.get(table);
    List<Column> columns = new ArrayList<>(shape.columns());
    for (Column column : added) {
      if (columns.stream().noneMatch(other -> other.name().equals(column.name()))) {
        columns.add(column);
      }
    }
    shapes.put(table, new TableShape(table, columns, shape.evolvable()));
    channels.forEach(
        (key, stored) -> {
          if (key.table().equals(table)) {
            stored.current = null;
          }
        });
  }

  @Override
  public Optional<TableShape> describe(TableName table) {
    network.run();
    Optional<TableShape> shape = Optional.ofNullable(shapes.get(table));
    network.run();
    return shape;
  }

  @Override
  public void create(TableShape shape) {
    network.run();
    shapes.putIfAbsent(shape.table(), shape);
    rows.putIfAbsent(shape.table(), new ArrayList<>());
    network.run();
  }

  @Override
  public void alter(TableName table, SchemaChange change) {
    network.run();
    alters++;
    addColumns(table, change.added());
    network.run();
  }

  @Override
  public Channel open(ChannelKey asked, String token) {
    ChannelKey key = stored(asked);
    network.run();
    if (unreachable.contains(key.table())) {
      throw Failure.tryLater("unreachable");
    }
    Stored stored = channels.computeIfAbsent(key, k -> new Stored());
    if (token != null) {
      stored.token = token;
    }
    Opening opening = new Opening(key, stored);
    stored.current = opening;
    network.run();
    return opening;
  }

  /** The renamed topic is no part of a channel's name. */
  private static ChannelKey stored(ChannelKey key) {
    return new ChannelKey(
        key.table(), key.topic(), key.partition(), key.generation(), null, key.bookmark());
  }

  @Override
  public String bookmarkToken(ChannelKey key) {
    network.run();
    bookmarkReads++;
    Stored bookmark = channels.get(stored(key).asBookmark());
    return bookmark == null ? null : bookmark.token;
  }

  @Override
  public List<String> recordedIdentities(ChannelKey key, boolean anyTable) {
    network.run();
    return identities.keySet().stream()
        .filter(
            other -> other.topic().equals(key.topic()) && other.generation() == key.generation())
        .filter(other -> anyTable || other.table().equals(key.table()))
        .map(identities::get)
        .sorted()
        .toList();
  }

  @Override
  public void recordIdentity(ChannelKey key, String identity) {
    network.run();
    identities.put(
        new ChannelKey(key.table(), key.topic(), 0, key.generation(), null, false), identity);
    network.run();
  }

  /** A row's id tells its partition and offset. */
  @Override
  public long lastOffsetWithoutToken(ChannelKey key) {
    for (ChannelKey other : channels.keySet()) {
      if (other.table().equals(key.table())
          && other.topic().equals(key.topic())
          && other.partition() == key.partition()
          && channels.get(other).token != null) {
        return -1;
      }
    }
    String prefix = key.topic() + "-" + key.partition() + "@";
    return rows.get(key.table()).stream()
        .map(row -> (String) row.get("ID"))
        .filter(id -> id.startsWith(prefix))
        .mapToLong(id -> Long.parseLong(id.substring(prefix.length()).replaceFirst("#.*", "")))
        .max()
        .orElse(-1);
  }

  @Override
  public List<Channel.Status> status(List<Channel> asked) {
    network.run();
    List<Channel.Status> statuses = new ArrayList<>();
    for (Channel channel : asked) {
      Stored stored = ((Opening) channel).stored;
      Failure failure = null;
      if (stored.current != channel && revealsFencing) {
        failure =
            new Failure(
                stored.current == null ? Failure.Kind.TRY_LATER : Failure.Kind.CHANNEL_TAKEN,
                "fenced",
                null);
      }
      statuses.add(new Channel.Status(stored.token, stored.skippedRows, "a bad row", failure));
    }
    return statuses;
  }

  @Override
  public void flush(Duration limit) {
    network.run();
    commitAll();
  }
}
