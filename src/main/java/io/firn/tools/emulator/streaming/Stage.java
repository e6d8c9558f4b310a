package io.firn.tools.emulator.streaming;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.databind.JsonNode;
import io.firn.tools.emulator.channel.RequestError;
import io.firn.tools.emulator.channel.StatusCode;
import java.io.IOException;
import java.io.InputStream;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.security.GeneralSecurityException;
import java.security.MessageDigest;
import java.util.HexFormat;
import java.util.stream.Stream;
import javax.crypto.Cipher;
import javax.crypto.spec.IvParameterSpec;
import javax.crypto.spec.SecretKeySpec;

/** The folder that stands in for cloud storage. The classic SDK writes its blobs there itself. */
final class Stage {
  private static final int BLOCK = 16;

  final Path dir;

  Stage(Path dir) throws IOException {
    this.dir = Files.createDirectories(dir).toAbsolutePath().normalize();
    // No channel outlives a restart, so these can never be registered.
    try (Stream<Path> files = Files.walk(this.dir)) {
      for (Path blob : files.filter(Files::isRegularFile).toList()) {
        Files.deleteIfExists(blob);
      }
    }
  }

  /**
   * The key that a table's chunks are encrypted with. It protects nothing here, so it is derived
   * and not stored.
   */
  static byte[] key(String storage) {
    return storage.getBytes(UTF_8);
  }

  /** A chunk's Parquet file, checked and decrypted. */
  byte[] read(String path, JsonNode chunk, String storage) throws IOException {
    long start = chunk.path("chunk_start_offset").asLong();
    try (InputStream in = Files.newInputStream(file(path))) {
      in.skipNBytes(start);
      byte[] encrypted = in.readNBytes(chunk.path("chunk_length").asInt());
      String md5 = HexFormat.of().formatHex(MessageDigest.getInstance("MD5").digest(encrypted));
      if (!md5.equals(chunk.path("chunk_md5").asText())) {
        throw new IOException("a chunk of " + path + " does not have its MD5");
      }
      MessageDigest derived = MessageDigest.getInstance("SHA-256");
      derived.update(key(storage));
      Cipher cipher = Cipher.getInstance("AES/CTR/NoPadding");
      cipher.init(
          Cipher.DECRYPT_MODE,
          new SecretKeySpec(derived.digest(path.getBytes(UTF_8)), "AES"),
          new IvParameterSpec(ByteBuffer.allocate(BLOCK).putLong(8, start / BLOCK).array()));
      return cipher.doFinal(encrypted);
    } catch (GeneralSecurityException e) {
      throw new IllegalStateException(e);
    }
  }

  void delete(String path) throws IOException {
    Files.deleteIfExists(file(path));
  }

  private Path file(String path) {
    Path file = dir.resolve(path).normalize();
    if (!file.startsWith(dir) || !path.endsWith(".bdec")) {
      throw new RequestError(
          400, StatusCode.ERR_MALFORMED_REQUEST_INVALID_BLOB_NAME, "Invalid blob name.");
    }
    return file;
  }
}
