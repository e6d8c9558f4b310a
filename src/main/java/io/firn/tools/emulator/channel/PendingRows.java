package io.firn.tools.emulator.channel;

import io.firn.tools.emulator.store.Table;
import java.io.IOException;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Rows for one table that commit whole or not at all.
 *
 * @param parts one for each channel whose rows are among them; only classic chunks have several
 * @param bytes about how much memory the rows take
 */
public record PendingRows(List<Part> parts, long bytes, Payload payload) {
  public record Part(ChannelWriter writer, long rowSequencer, @Nullable String token) {}

  /** Rows that are still as they were sent. */
  public interface Payload {
    /** Throws IOException if they cannot be loaded at all, which invalidates their channels. */
    Rows read(Table table) throws IOException;
  }

  /**
   * What a payload holds.
   *
   * @param table the table that it was read for or, if that must evolve first, what it must become
   * @param skipped a row of the error table for each row that does not fit
   * @param skipReason why the last of those does not
   */
  public record Rows(
      Table table, List<@Nullable Object[]> good, List<Object[]> skipped, String skipReason) {
    public Rows(Table table, List<@Nullable Object[]> good) {
      this(table, good, List.of(), "");
    }
  }

  ChannelWriter writer() {
    return parts.get(0).writer();
  }

  boolean valid() {
    return parts.stream().allMatch(part -> part.writer().health() == StatusCode.SUCCESS);
  }

  void invalidate(StatusCode cause) {
    parts.forEach(part -> part.writer().invalidate(cause));
  }
}
