package io.firn.tools.emulator.streaming;

import io.firn.tools.emulator.store.Store;
import io.firn.tools.emulator.store.Table;
import java.io.IOException;
import java.sql.SQLException;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.ConcurrentHashMap;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Opens and drops channels. Writers are kept in memory only: after a restart every channel must be
 * reopened, since rows that were acknowledged may not have been committed.
 */
final class Ledger {
  private static final int CHANNELS_PER_TABLE = 10_000;
  private static final int CHANNELS_PER_PIPE = 2_000;

  private final Store store;
  private final Map<ChannelId, Writer> writers = new ConcurrentHashMap<>();

  record Opened(Writer writer, ChannelState state) {}

  Ledger(Store store) {
    this.store = store;
  }

  /** Fences the former writer, whose uncommitted rows are then discarded. Null keeps the token. */
  Opened open(ChannelId id, String role, @Nullable String token) throws SQLException, IOException {
    return store.write(
        transaction -> {
          Table table = store.table(id.table()).orElseThrow(() -> missingTable(id));
          ChannelState state = state(id).orElseGet(() -> create(table, id)).reopened(token);
          transaction.put(state.key(), state);
          if (id.piped() && !table.has(Table.Flag.PIPE)) {
            transaction.save(table.with(Table.Flag.PIPE, true));
          }
          Writer writer = new Writer(id, role, state.clientSequencer(), table);
          Writer former = writers.put(id, writer);
          if (former != null) {
            former.invalidate(Code.ERR_CHANNEL_HAS_INVALID_CLIENT_SEQUENCER);
          }
          return new Opened(writer, state);
        });
  }

  void drop(ChannelId id) throws SQLException, IOException {
    store.write(
        transaction -> {
          Optional<ChannelState> state = state(id);
          if (state.isPresent()) {
            transaction.remove(ChannelState.class, state.get().key());
          }
          Writer former = writers.remove(id);
          if (former != null) {
            former.invalidate(Code.ERR_CHANNEL_NO_LONGER_EXISTS);
          }
          return state;
        });
  }

  Optional<ChannelState> state(ChannelId id) {
    return store
        .table(id.table())
        .map(table -> ChannelState.key(table.storage(), id.piped(), id.name()))
        .flatMap(key -> store.get(ChannelState.class, key));
  }

  /** The latest, even if it is no longer valid or its table has been replaced. */
  Optional<Writer> writer(ChannelId id) {
    return Optional.ofNullable(writers.get(id));
  }

  Collection<Writer> writers() {
    return List.copyOf(writers.values());
  }

  List<@Nullable Object[]> listing(Table table) {
    return states(table).map(state -> state.listing(table.name())).toList();
  }

  private Stream<ChannelState> states(Table table) {
    return store.all(ChannelState.class).stream()
        .filter(state -> state.storage().equals(table.storage()));
  }

  private ChannelState create(Table table, ChannelId id) {
    int limit = id.piped() ? CHANNELS_PER_PIPE : CHANNELS_PER_TABLE;
    if (states(table).filter(other -> other.piped() == id.piped()).count() >= limit) {
      throw new Refusal(
          400,
          Code.ERR_CHANNEL_LIMIT_EXCEEDED_FOR_TABLE,
          id.table() + " already has the limit of " + limit + " channels.");
    }
    return ChannelState.created(table, id);
  }

  static Refusal missingTable(ChannelId id) {
    return id.piped()
        ? new Refusal(
            404,
            Code.ERR_PIPE_DOES_NOT_EXIST_OR_NOT_AUTHORIZED,
            "Pipe " + id.pipe() + " does not exist or is not authorized.")
        : new Refusal(
            400,
            Code.ERR_TABLE_DOES_NOT_EXIST_NOT_AUTHORIZED,
            "Table " + id.table() + " does not exist or is not authorized.");
  }
}
