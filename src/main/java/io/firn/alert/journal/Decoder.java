package io.firn.alert.journal;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Objects;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** Reads what an {@link Encoder} wrote. Bytes that it did not write cause a runtime exception. */
public final class Decoder {
  private final byte[] bytes;
  private int position;

  public Decoder(byte[] bytes) {
    this.bytes = bytes;
  }

  public long number() {
    long zigzag = 0;
    for (int shift = 0; ; shift += 7) {
      byte next = bytes[position++];
      zigzag |= (next & 0x7FL) << shift;
      if (next >= 0) {
        return (zigzag >>> 1) ^ -(zigzag & 1);
      }
    }
  }

  public int integer() {
    return Math.toIntExact(number());
  }

  public boolean flag() {
    return number() != 0;
  }

  public byte @Nullable [] optionalBytes() {
    int length = integer();
    return length < 0 ? null : Arrays.copyOfRange(bytes, skip(length), position);
  }

  public byte[] bytes() {
    return requireNonNull(optionalBytes());
  }

  public @Nullable String optionalText() {
    int length = integer();
    return length < 0 ? null : new String(bytes, skip(length), length, UTF_8);
  }

  public String text() {
    return requireNonNull(optionalText());
  }

  public <T extends @Nullable Object> List<T> list(Supplier<T> readItem) {
    List<T> items = new ArrayList<>();
    repeat(() -> items.add(readItem.get()));
    return items;
  }

  /** Reads a list without keeping it. */
  public void repeat(Runnable readItem) {
    for (int left = integer(); left > 0; left--) {
      readItem.run();
    }
  }

  public boolean hasMore() {
    return position < bytes.length;
  }

  /** Returns where the skipped bytes start. */
  private int skip(int length) {
    int start = Objects.checkFromIndexSize(position, length, bytes.length);
    position += length;
    return start;
  }
}
