package io.firn.snowflake.highperformance;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.core.io.CharTypes;
import com.fasterxml.jackson.core.io.NumberOutput;
import java.util.Arrays;
import java.util.HexFormat;
import org.jspecify.annotations.Nullable;

/**
 * Collects the bytes of JSON text, whose structure is the caller's business. Jackson's generator
 * would do, but it takes no raw bytes, and most of a row is those: the columns' names, and the
 * values that are copied from a message.
 */
final class JsonWriter {
  /** It holds the rows of a usual poll, and stays in the CPU's cache from one poll to the next. */
  private static final ThreadLocal<byte[]> FIRST_BUFFER =
      ThreadLocal.withInitial(() -> new byte[1 << 19]);

  private static final int LONGEST_LONG = 20;

  /** By ASCII code: zero for none, the letter after the backslash, or negative for four digits. */
  private static final int[] ESCAPES = CharTypes.get7BitOutputEscapes();

  @SuppressWarnings("ArrayRecordComponent")
  private record Key(String name, byte[] json) {}

  /**
   * By their hashes, the first names that were written, such as those of RECORD_METADATA. Threads
   * may race to fill a slot, since a key is immutable and only saves work.
   */
  private static final @Nullable Key[] KNOWN_KEYS = new Key[1024];

  private static final int LONGEST_KEPT_KEY = 64;

  private byte[] buffer = FIRST_BUFFER.get();
  private int size;

  /** A thread must be done with one writer before it makes the next. */
  JsonWriter() {}

  int size() {
    return size;
  }

  byte[] toBytes() {
    return Arrays.copyOf(buffer, size);
  }

  void raw(char ascii) {
    makeRoom(1);
    buffer[size++] = (byte) ascii;
  }

  void raw(String json) {
    raw(json.getBytes(UTF_8));
  }

  void raw(byte[] json) {
    raw(json, 0, json.length);
  }

  void raw(byte[] json, int start, int length) {
    makeRoom(length);
    System.arraycopy(json, start, buffer, size, length);
    size += length;
  }

  void number(long number) {
    makeRoom(LONGEST_LONG);
    size = NumberOutput.outputLong(number, buffer, size);
  }

  /** Writes a member's name and its colon. */
  void key(String name) {
    int slot = name.hashCode() & (KNOWN_KEYS.length - 1);
    Key known = KNOWN_KEYS[slot];
    if (known != null && known.name.equals(name)) {
      raw(known.json);
      return;
    }
    int start = size;
    string(name);
    raw(':');
    if (known == null && name.length() <= LONGEST_KEPT_KEY) {
      KNOWN_KEYS[slot] = new Key(name, Arrays.copyOfRange(buffer, start, size));
    }
  }

  /** The text has no unpaired surrogate, as fitting a record refuses those. */
  void string(String text) {
    int length = text.length();
    makeRoom(length + 2);
    byte[] to = buffer;
    int start = size + 1;
    int plain = 0;
    to[size] = '"';
    for (; plain < length; plain++) {
      char next = text.charAt(plain);
      if (next < ' ' || next > '~' || next == '"' || next == '\\') {
        break;
      }
      to[start + plain] = (byte) next;
    }
    size = start + plain;
    if (plain < length) {
      escaped(text.substring(plain).getBytes(UTF_8));
    }
    raw('"');
  }

  private void escaped(byte[] text) {
    int from = 0;
    for (int at = 0; at < text.length; at++) {
      if (text[at] >= 0 && ESCAPES[text[at]] != 0) {
        raw(text, from, at - from);
        escape(text[at]);
        from = at + 1;
      }
    }
    raw(text, from, text.length - from);
  }

  private void escape(byte ascii) {
    raw('\\');
    if (ESCAPES[ascii] > 0) {
      raw((char) ESCAPES[ascii]);
    } else {
      raw("u00" + HexFormat.of().toHexDigits(ascii));
    }
  }

  private void makeRoom(int bytes) {
    if (bytes > buffer.length - size) {
      buffer = Arrays.copyOf(buffer, Math.max(Math.addExact(size, bytes), size + size / 2));
    }
  }
}
