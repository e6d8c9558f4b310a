package io.firn.alert.expression;

import java.util.HexFormat;
import org.jspecify.annotations.Nullable;

/**
 * An address as IPv6's 128 bits. IPv4's 192.0.2.7 is held as ::ffff:192.0.2.7, which is how a
 * server on both protocols logs it, so the two spellings are one address.
 */
record IpAddress(long high, long low) implements Comparable<IpAddress> {
  private static final int MAX_LENGTH = 64;

  /**
   * Null if the text is no address. It runs for every record, so it is written by hand: the
   * libraries' parsers are slower, throw for other text, and may look up hosts or interfaces.
   */
  static @Nullable IpAddress parse(String text) {
    if (text.length() > MAX_LENGTH) {
      return null;
    }
    if (text.indexOf(':') < 0) {
      return parseVersion4(text);
    }
    // A zone, as in fe80::1%eth0, names an interface of the machine that wrote the record.
    int zone = text.indexOf('%');
    return parseVersion6(zone < 0 ? text : text.substring(0, zone));
  }

  private static @Nullable IpAddress parseVersion6(String text) {
    int gap = text.indexOf("::");
    long[] groups = new long[8];
    int before = readGroups(text, 0, gap < 0 ? text.length() : gap, groups, 0);
    int all =
        gap < 0 || before < 0 ? before : readGroups(text, gap + 2, text.length(), groups, before);
    if (all < 0 || (gap < 0) != (all == 8)) {
      return null;
    }
    long[] halves = new long[2];
    for (int i = 0; i < all; i++) {
      int place = i < before ? i : i + 8 - all;
      halves[place / 4] |= groups[i] << (48 - 16 * (place % 4));
    }
    return new IpAddress(halves[0], halves[1]);
  }

  /** Adds the 16-bit groups in a part of the text. Returns how many there now are, or -1. */
  private static int readGroups(String text, int from, int to, long[] groups, int filled) {
    int count = filled;
    int start = from;
    int group = 0;
    for (int i = from; i <= to && from < to; i++) {
      char next = i < to ? text.charAt(i) : ':';
      if (next == ':' && i > start && count < 8) {
        groups[count++] = group;
        start = i + 1;
        group = 0;
      } else if (HexFormat.isHexDigit(next) && i - start < 4) {
        group = 16 * group + HexFormat.fromHexDigit(next);
      } else {
        // The last two groups may be written as an IPv4 address.
        IpAddress ending = next == '.' && count <= 6 ? parseVersion4(text.substring(start)) : null;
        if (ending == null) {
          return -1;
        }
        groups[count] = (ending.low >> 16) & 0xffff;
        groups[count + 1] = ending.low & 0xffff;
        return count + 2;
      }
    }
    return count;
  }

  /** A leading zero is refused, since some programs read it as octal. */
  private static @Nullable IpAddress parseVersion4(String text) {
    long bits = 0;
    int parts = 0;
    int part = -1;
    for (int i = 0; i <= text.length(); i++) {
      char next = i < text.length() ? text.charAt(i) : '.';
      if (next == '.' && part >= 0) {
        bits = (bits << 8) | part;
        parts++;
        part = -1;
      } else if (next >= '0' && next <= '9' && part != 0) {
        part = Math.max(part, 0) * 10 + (next - '0');
        if (part > 255) {
          return null;
        }
      } else {
        return null;
      }
    }
    return parts == 4 ? new IpAddress(0, 0xffff_0000_0000L | bits) : null;
  }

  @Override
  public int compareTo(IpAddress other) {
    return compareTo(other.high, other.low);
  }

  int compareTo(long otherHigh, long otherLow) {
    return high == otherHigh
        ? Long.compareUnsigned(low, otherLow)
        : Long.compareUnsigned(high, otherHigh);
  }
}
