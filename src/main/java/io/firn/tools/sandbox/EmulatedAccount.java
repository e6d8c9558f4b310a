package io.firn.tools.sandbox;

import io.firn.tools.emulator.Emulator;
import java.nio.file.Path;
import java.security.GeneralSecurityException;
import java.security.Key;
import java.security.KeyPair;
import java.security.KeyPairGenerator;
import java.util.Base64;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

/** An emulator's port, and the key pair of its user in Base64. */
public record EmulatedAccount(int port, String publicKey, String privateKey) {
  public static KeyPair newKeys() {
    try {
      KeyPairGenerator generator = KeyPairGenerator.getInstance("RSA");
      generator.initialize(2048);
      return generator.generateKeyPair();
    } catch (GeneralSecurityException e) {
      throw new IllegalStateException(e);
    }
  }

  public static EmulatedAccount of(int port, KeyPair keys) {
    return new EmulatedAccount(port, base64(keys.getPublic()), base64(keys.getPrivate()));
  }

  private static String base64(Key key) {
    return Base64.getEncoder().encodeToString(key.getEncoded());
  }

  /** The connector's settings for logging in. */
  public Map<String, String> settings() {
    Map<String, String> settings = new LinkedHashMap<>();
    settings.put("snowflake.url.name", "http://" + Ports.HOST + ":" + port);
    settings.put("snowflake.user.name", Emulator.USER);
    settings.put("snowflake.role.name", Emulator.ROLE);
    settings.put("snowflake.database.name", Emulator.DATABASE);
    settings.put("snowflake.schema.name", Emulator.SCHEMA);
    settings.put("snowflake.private.key", privateKey);
    // These may be merged into a config for a real account, and must override all of its login.
    settings.put("snowflake.private.key.passphrase", "");
    return settings;
  }

  /** The emulator as a process that keeps its data in the folder. It is not yet started. */
  public ChildJvm server(Path folder, List<String> javaOptions) {
    List<String> arguments =
        ChildJvm.arguments(
            javaOptions,
            System.getProperty("java.class.path"),
            Emulator.class.getName(),
            folder.toString(),
            Integer.toString(port),
            publicKey);
    return new ChildJvm(
        "emulator", arguments, folder.resolve("emulator.log"), () -> Ports.answers(port));
  }

  @Override
  public String toString() {
    return "the emulator on port " + port;
  }
}
