package io.firn.alert.journal;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.util.Arrays;
import java.util.Collection;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** Writes the numbers, text and lists that entries are made of. {@link Decoder} reads them. */
public final class Encoder {
  private byte[] bytes = new byte[256];
  private int size;

  /** A zigzag varint, as in Kafka's own record format. */
  public Encoder number(long value) {
    reserve(10);
    long rest = (value << 1) ^ (value >> 63);
    while ((rest & ~0x7FL) != 0) {
      bytes[size++] = (byte) (rest | 0x80);
      rest >>>= 7;
    }
    bytes[size++] = (byte) rest;
    return this;
  }

  public Encoder flag(boolean value) {
    return number(value ? 1 : 0);
  }

  /** The length, or -1 for null, and then the bytes. */
  public Encoder bytes(byte @Nullable [] value) {
    return value == null ? number(-1) : number(value.length).append(value, value.length);
  }

  public Encoder text(@Nullable String value) {
    return bytes(value == null ? null : value.getBytes(UTF_8));
  }

  /** The number of items, and then each item. */
  public <T extends @Nullable Object> Encoder list(Collection<T> items, Consumer<T> writeItem) {
    number(items.size());
    items.forEach(writeItem);
    return this;
  }

  /** Adds all that another encoder has written. */
  public Encoder append(Encoder other) {
    return append(other.bytes, other.size);
  }

  private Encoder append(byte[] source, int length) {
    reserve(length);
    System.arraycopy(source, 0, bytes, size, length);
    size += length;
    return this;
  }

  public int size() {
    return size;
  }

  public byte[] toBytes() {
    return Arrays.copyOf(bytes, size);
  }

  private void reserve(int more) {
    if (more > bytes.length - size) {
      bytes = Arrays.copyOf(bytes, Math.max(size + more, bytes.length * 2));
    }
  }
}
