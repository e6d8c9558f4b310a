package io.firn.alert.expression;

import static org.assertj.core.api.Assertions.assertThat;

import com.google.common.net.InetAddresses;
import java.math.BigInteger;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Random;
import java.util.Set;
import java.util.stream.Collectors;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class NamedListTest {
  private final Random random = new Random(1);
  private final NamedList.Builder entries = new NamedList.Builder();

  @Test
  void textsAreFoundAsInAHashSet() {
    Set<String> expected = new HashSet<>();
    for (int i = 0; i < 5000; i++) {
      String text = text();
      expected.add(text);
      entries.add(text);
    }
    NamedList list = entries.build();
    for (int i = 0; i < 20_000; i++) {
      String text = text();
      assertThat(list.contains(text)).as(text).isEqualTo(expected.contains(text));
    }
  }

  private String text() {
    return (random.nextBoolean() ? "é" : "") + Integer.toString(random.nextInt(5000), 36);
  }

  @ParameterizedTest
  @ValueSource(ints = {32, 128})
  void anAddressIsFoundIfItSharesARangesFirstBits(int width) {
    List<BigInteger> starts = new ArrayList<>();
    List<Integer> freeBits = new ArrayList<>();
    for (int i = 0; i < 300; i++) {
      // Every third range lies near the one before, so that some hold others.
      starts.add(
          i % 3 == 2
              ? starts.get(i - 1).flipBit(random.nextInt(width))
              : new BigInteger(width, random));
      freeBits.add(random.nextInt(width - 10));
      entries.add(address(starts.get(i), width) + "/" + (width - freeBits.get(i)));
    }
    NamedList list = entries.build();
    for (int i = 0; i < 5000; i++) {
      BigInteger probe = starts.get(random.nextInt(300)).flipBit(random.nextInt(width));
      boolean expected = false;
      for (int n = 0; n < starts.size(); n++) {
        expected |= starts.get(n).xor(probe).bitLength() <= freeBits.get(n);
      }
      assertThat(list.contains(address(probe, width))).isEqualTo(expected);
    }
  }

  private static String address(BigInteger bits, int width) {
    return InetAddresses.toAddrString(
        width == 32
            ? InetAddresses.fromIPv4BigInteger(bits)
            : InetAddresses.fromIPv6BigInteger(bits));
  }

  @Test
  void addressesAreReadAsGuavaReadsThem() {
    List<String> pieces =
        List.of("0:", "a1:", "FFFF:", "1:2:3:", "7", ":", "::", "1.2.3.4", "12345", ".", "g");
    int valid = 0;
    for (int i = 0; i < 100_000; i++) {
      String text =
          random
              .ints(1 + random.nextInt(6), 0, pieces.size())
              .mapToObj(pieces::get)
              .collect(Collectors.joining());
      IpAddress address = IpAddress.parse(text);
      assertThat(address != null).as(text).isEqualTo(InetAddresses.isInetAddress(text));
      if (address != null) {
        valid++;
        ByteBuffer bytes = ByteBuffer.wrap(InetAddresses.forString(text).getAddress());
        assertThat(address)
            .as(text)
            .isEqualTo(
                bytes.remaining() == 4
                    ? new IpAddress(0, (0xffffL << 32) | Integer.toUnsignedLong(bytes.getInt()))
                    : new IpAddress(bytes.getLong(), bytes.getLong()));
      }
    }
    assertThat(valid).isGreaterThan(1000);
  }

  @Test
  void anAccentThatWasSavedApartMatchesBothSpellings() {
    assertThat(List.of("Jose\u0301", "José")).allMatch(entries.add("Jose\u0301").build()::contains);
  }

  @Test
  void textThatOnlyBeginsWithAnAddressStaysText() {
    NamedList list = entries.add("192.0.2.7/login").add("192.0.2.8-a").add("10.0.0.0/8").build();
    assertThat(List.of("192.0.2.7/login", "192.0.2.8-a", "10.0.0.0/8")).allMatch(list::contains);
    assertThat(List.of("192.0.2.7", "192.0.2.8", "")).noneMatch(list::contains);
  }
}
