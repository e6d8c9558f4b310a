package io.firn.alert.expression;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.google.common.hash.HashFunction;
import com.google.common.hash.Hashing;
import java.io.ByteArrayOutputStream;
import java.text.Normalizer;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.concurrent.ThreadLocalRandom;
import java.util.stream.IntStream;

/**
 * The entries of a list that rules test with {@code in lists.NAME}: texts, addresses and ranges. A
 * text takes its UTF-8 bytes and about 12 more, where a HashSet would take about 90 more. It cannot
 * be listed, so a rule cannot copy a file of the worker's into an alert. Immutable.
 */
public final class NamedList {
  /** Entries often come from outside feeds, which must not be able to choose ones that collide. */
  private static final HashFunction HASH =
      Hashing.murmur3_32_fixed(ThreadLocalRandom.current().nextInt());

  /** Collects the entries. */
  public static final class Builder {
    private static final int MAX_ENTRIES = 5_000_000;

    private final ByteArrayOutputStream texts = new ByteArrayOutputStream();
    private final IntStream.Builder bounds = IntStream.builder().add(0);
    private final List<IpRanges.Range> ranges = new ArrayList<>();
    private int size;

    /** Throws IllegalArgumentException, which does not quote the entry. */
    public Builder add(String entry) {
      if (++size > MAX_ENTRIES) {
        throw new IllegalArgumentException("A list may have " + MAX_ENTRIES + " entries.");
      }
      IpRanges.Range range = IpRanges.Range.parse(entry);
      if (range != null) {
        ranges.add(range);
      }
      // A range is also its own text, so that a record that names the range is in the list.
      if (range == null || IpAddress.parse(entry) == null) {
        addText(entry);
      }
      // Some editors save é as e and an accent, while records nearly always have it as one.
      if (!Normalizer.isNormalized(entry, Normalizer.Form.NFC)) {
        addText(Normalizer.normalize(entry, Normalizer.Form.NFC));
      }
      return this;
    }

    private void addText(String text) {
      texts.writeBytes(text.getBytes(UTF_8));
      bounds.add(texts.size());
    }

    public NamedList build() {
      return new NamedList(this);
    }
  }

  private final int size;
  private final IpRanges ranges;
  private final byte[] texts;

  /** Text n, counted from 1, lies from {@code bounds[n - 1]} up to {@code bounds[n]}. */
  private final int[] bounds;

  /** A hash table of the texts' numbers, with 0 in a free slot. At most half of it is used. */
  private final int[] slots;

  private NamedList(Builder entries) {
    size = entries.size;
    ranges = new IpRanges(entries.ranges);
    texts = entries.texts.toByteArray();
    bounds = entries.bounds.build().toArray();
    slots = new int[2 * bounds.length];
    for (int n = 1; n < bounds.length; n++) {
      slots[slotOf(texts, bounds[n - 1], bounds[n])] = n;
    }
  }

  /** The slot that holds this text, or the free one that it would take. */
  private int slotOf(byte[] text, int from, int to) {
    int slot = Math.floorMod(HASH.hashBytes(text, from, to - from).asInt(), slots.length);
    for (int n = slots[slot]; n != 0; n = slots[slot]) {
      if (Arrays.equals(text, from, to, texts, bounds[n - 1], bounds[n])) {
        break;
      }
      slot = (slot + 1) % slots.length;
    }
    return slot;
  }

  public boolean contains(String text) {
    IpAddress address = ranges.isEmpty() ? null : IpAddress.parse(text);
    if (address != null) {
      return ranges.contains(address);
    }
    byte[] bytes = text.getBytes(UTF_8);
    return slots[slotOf(bytes, 0, bytes.length)] != 0;
  }

  /** How many entries were added, counting repeats. */
  public int size() {
    return size;
  }
}
