package io.firn.alert.owner;

import io.firn.alert.detect.AlertBuilder;
import io.firn.alert.detect.MemoryBudget;
import io.firn.alert.detect.RuleMetrics;
import io.firn.alert.journal.EntryFormat;
import io.firn.alert.journal.Journal;
import io.firn.alert.notify.Outboxes;
import java.util.function.LongSupplier;

/**
 * What the owners of a task's journal partitions share.
 *
 * @param partitions over how many partitions of the journal the tasks spread their matches
 * @param clock gives epoch milliseconds
 */
public record DetectionServices(
    Journal journal,
    EntryFormat format,
    int partitions,
    AlertBuilder alerts,
    Outboxes outboxes,
    RuleMetrics metrics,
    MemoryBudget budget,
    LongSupplier clock) {}
