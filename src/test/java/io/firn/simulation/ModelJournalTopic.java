package io.firn.simulation;

import io.firn.alert.journal.Entry;
import io.firn.alert.journal.Journal;
import io.firn.alert.journal.JournalConsumer;
import io.firn.common.Failure;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.function.LongSupplier;

/** The journal's topic and consumer group, with all that their interfaces allow to go wrong. */
final class ModelJournalTopic {
  static final String DELETED = "The alert journal was deleted";

  @SuppressWarnings("ArrayRecordComponent") // It is never compared.
  private record Stored(long time, byte[] value) {}

  private static final class Partition {
    final List<Stored> records = new ArrayList<>();
    int start;
    Long committed;
    Client owner;
  }

  private final Chance chance;
  private final JournalAudit audit;
  private final LongSupplier clock;
  private final int partitionsWhenCreated;
  private final long retention;
  private final List<Partition> partitions = new ArrayList<>();
  private final List<Client> members = new ArrayList<>();

  /** Requests that their senders gave up on, and that may still reach the broker. */
  private final List<Journal.Write> delayed = new ArrayList<>();

  private int id;
  private boolean down;

  ModelJournalTopic(
      Chance chance, JournalAudit audit, LongSupplier clock, int partitions, long retention) {
    this.chance = chance;
    this.audit = audit;
    this.clock = clock;
    this.partitionsWhenCreated = partitions;
    this.retention = retention;
  }

  long store(Journal.Write write) {
    List<Stored> records = partitions.get(write.partition()).records;
    records.add(new Stored(clock.getAsLong(), write.value()));
    audit.stored(write.partition(), records.size() - 1L, write.value());
    return records.size() - 1L;
  }

  void storeDelayed() {
    if (!delayed.isEmpty()) {
      store(delayed.remove(chance.below(delayed.size())));
      chance.reach(Reached.LATE_APPEND);
    }
  }

  /** Stores each partition's last entry of that kind a second time. */
  void storeAgain(Entry.Kind kind) {
    for (int p = 0; p < partitions.size(); p++) {
      List<Stored> records = partitions.get(p).records;
      for (int offset = records.size() - 1; offset >= 0; offset--) {
        if (JournalAudit.kind(records.get(offset).value()) == kind) {
          store(new Journal.Write(p, records.get(offset).value()));
          break;
        }
      }
    }
  }

  /** The first tick of each partition is stored again, as a task that froze might send it. */
  void storeStaleTick() {
    for (int p = 0; p < partitions.size(); p++) {
      for (Stored record : partitions.get(p).records) {
        if (JournalAudit.kind(record.value()) == Entry.Kind.TICK) {
          store(new Journal.Write(p, record.value()));
          break;
        }
      }
    }
  }

  void setDown(boolean isDown) {
    down = isDown;
  }

  /** Removes what is older than the retention. A broker may take any time to do so. */
  void applyRetention() {
    for (Partition partition : partitions) {
      while (partition.start < partition.records.size()
          && partition.records.get(partition.start).time < clock.getAsLong() - retention) {
        partition.start++;
      }
    }
  }

  void addPartition() {
    partitions.add(new Partition());
  }

  void delete() {
    partitions.clear();
    delayed.clear();
  }

  /** Gives each partition that has no owner, or else every one, to any member. */
  void rebalance(boolean all) {
    for (Partition partition : partitions) {
      if (all || !members.contains(partition.owner)) {
        partition.owner = members.isEmpty() ? null : chance.any(members);
      }
    }
  }

  /** One task's clients. */
  final class Client implements Journal {
    private final Set<Integer> assignment = new TreeSet<>();

    /** Since its last claim. Only the replay of a snapshot goes back, and to an offset above 0. */
    private final Map<Integer, Long> lastPositions = new HashMap<>();

    private int openedId;
    private boolean zombie;
    private boolean crashed;

    /** The group drops it, and it goes on with the assignment that it had. */
    void becomeZombie() {
      zombie = true;
      members.remove(this);
    }

    /** Whether its process died in the middle of a call. */
    boolean crashed() {
      return crashed;
    }

    private void connect() {
      if (crashed || down || (chance.fault() && chance.oneIn(4))) {
        throw Failure.tryLater("injected");
      }
      if (openedId != 0 && (openedId != id || partitions.isEmpty())) {
        throw Failure.fatal(DELETED);
      }
    }

    @Override
    public Topic open() {
      connect();
      boolean created = partitions.isEmpty();
      if (created) {
        id++;
        while (partitions.size() < partitionsWhenCreated) {
          addPartition();
        }
      }
      openedId = id;
      return topic(created);
    }

    @Override
    public Topic describe() {
      connect();
      return topic(false);
    }

    private Topic topic(boolean created) {
      return new Topic("journal", "id" + id, partitions.size(), retention, created);
    }

    @Override
    public List<Long> append(List<Write> records) {
      connect();
      Entry.Kind kind = JournalAudit.kind(records.get(0).value());
      if (zombie && (kind == Entry.Kind.CLAIM || kind == Entry.Kind.MATCHES)) {
        chance.reach(kind == Entry.Kind.CLAIM ? Reached.ZOMBIE_CLAIM : Reached.ZOMBIE_MATCHES);
      }
      if (kind == Entry.Kind.CLAIM) {
        lastPositions.remove(records.get(0).partition());
      }
      // These are few, and the most is at stake with them.
      boolean rare = kind == Entry.Kind.SNAPSHOT || kind == Entry.Kind.ALERTS;
      if (chance.fault() || (rare && chance.faulty() && chance.oneIn(8))) {
        for (Write write : records) {
          switch (chance.below(3)) {
            case 0 -> store(write);
            case 1 -> delayed.add(write);
            default -> {}
          }
        }
        crashed = chance.oneIn(3);
        throw Failure.tryLater("injected");
      }
      if (chance.fault()) {
        delayed.addAll(records);
      }
      return records.stream().map(ModelJournalTopic.this::store).toList();
    }

    @Override
    public Offsets offsets(int partition) {
      connect();
      return new Offsets(partitions.get(partition).start, partitions.get(partition).records.size());
    }

    @Override
    public byte[] read(int partition, long offset) {
      Offsets offsets = offsets(partition);
      return offset < offsets.start() || offset >= offsets.end()
          ? null
          : partitions.get(partition).records.get((int) offset).value();
    }

    @Override
    public JournalConsumer subscribe() {
      connect();
      if (!zombie) {
        members.add(this);
      }
      return new Member();
    }

    @Override
    public void close() {
      members.remove(this);
    }

    private final class Member implements JournalConsumer {
      @Override
      public Set<Integer> assignment() {
        return new TreeSet<>(assignment);
      }

      @Override
      public List<Read> poll(Map<Integer, Long> positions, Duration timeout) {
        connect();
        rebalance(false);
        if (!chance.faulty() || chance.oneIn(zombie ? 40 : 3)) {
          assignment.clear();
          for (int p = 0; p < partitions.size(); p++) {
            if (partitions.get(p).owner == Client.this) {
              assignment.add(p);
            }
          }
        }
        List<Read> records = new ArrayList<>();
        new TreeMap<>(positions).forEach((p, position) -> fetch(p, position, records));
        return records;
      }

      private void fetch(int p, long position, List<Read> records) {
        Long last = lastPositions.put(p, position);
        if (last != null && position > 0 && position < last) {
          chance.reach(Reached.SNAPSHOT_RESTORED);
        }
        Partition partition = partitions.get(p);
        if (position > partition.records.size()) {
          throw new AssertionError("Position " + position + " is past the journal's end");
        }
        int from = (int) Math.max(position, partition.start);
        int limit = chance.faulty() && chance.oneIn(2) ? chance.below(6) : 1 + chance.below(300);
        int to = assignment.contains(p) ? Math.min(from + limit, partition.records.size()) : from;
        for (int offset = from; offset < to; offset++) {
          records.add(new Read(p, offset, partition.records.get(offset).value()));
        }
      }

      @Override
      public Long committed(int partition) {
        connect();
        return partitions.get(partition).committed;
      }

      @Override
      public boolean commit(int partition, long offset) {
        connect();
        if (zombie || chance.fault()) {
          return false;
        }
        partitions.get(partition).committed = offset;
        return true;
      }

      @Override
      public void close() {
        members.remove(Client.this);
      }
    }
  }
}
