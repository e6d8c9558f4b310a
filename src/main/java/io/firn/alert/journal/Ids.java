package io.firn.alert.journal;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.google.common.hash.Hasher;
import com.google.common.hash.Hashing;

/** Hashes that are stored, in alert rows and in the journal. They must never change. */
public final class Ids {
  private Ids() {}

  /**
   * The first 128 bits, in hex, of SHA-256 over each part's length in bytes, a colon and itself.
   */
  public static String hash(Object... parts) {
    Hasher hasher = Hashing.sha256().newHasher();
    for (Object part : parts) {
      byte[] bytes = part.toString().getBytes(UTF_8);
      hasher.putString(bytes.length + ":", UTF_8).putBytes(bytes);
    }
    return hasher.hash().toString().substring(0, 32);
  }

  /** A short form of {@link #hash}. */
  public static String tag(Object... parts) {
    return hash(parts).substring(0, 8);
  }
}
