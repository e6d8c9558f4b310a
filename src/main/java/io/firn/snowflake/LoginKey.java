package io.firn.snowflake;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.google.common.hash.Hashing;
import io.firn.common.SettingsReader;
import java.io.IOException;
import java.security.GeneralSecurityException;
import java.security.KeyFactory;
import java.security.interfaces.RSAPrivateCrtKey;
import java.security.spec.PKCS8EncodedKeySpec;
import java.security.spec.RSAPublicKeySpec;
import java.util.Base64;
import java.util.HexFormat;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.bouncycastle.asn1.ASN1BitString;
import org.bouncycastle.asn1.ASN1OctetString;
import org.bouncycastle.asn1.ASN1Sequence;
import org.bouncycastle.asn1.DERNull;
import org.bouncycastle.asn1.pkcs.PKCSObjectIdentifiers;
import org.bouncycastle.asn1.pkcs.PrivateKeyInfo;
import org.bouncycastle.asn1.x509.AlgorithmIdentifier;
import org.bouncycastle.jce.provider.BouncyCastleProvider;
import org.bouncycastle.openssl.bc.BcPEMDecryptorProvider;
import org.bouncycastle.pkcs.PKCS8EncryptedPrivateKeyInfo;
import org.bouncycastle.pkcs.PKCSException;
import org.bouncycastle.pkcs.jcajce.JcePKCSPBEInputDecryptorProviderBuilder;
import org.jspecify.annotations.Nullable;

/**
 * The user's RSA key. People paste keys with their header, line breaks or both lost, so the format
 * is recognized from the ASN.1 structure alone.
 */
public final class LoginKey implements Credential {
  private static final Pattern PEM = Pattern.compile("-----BEGIN[A-Z0-9]*-----(.*?)-----END");
  private static final Pattern OPENSSL_CIPHER =
      Pattern.compile(
          "Proc-Type:4,ENCRYPTEDDEK-Info:([A-Z0-9-]+),"
              + "((?<=AES-\\d{3}-CBC,)\\p{XDigit}{32}|\\p{XDigit}{16})(.*)");
  private static final int PKCS1_FIELDS = 9;

  private final RSAPrivateCrtKey key;
  private final String fingerprint;

  private LoginKey(PrivateKeyInfo info) throws GeneralSecurityException, IOException {
    KeyFactory rsa = KeyFactory.getInstance("RSA");
    key = (RSAPrivateCrtKey) rsa.generatePrivate(new PKCS8EncodedKeySpec(info.getEncoded()));
    if (key.getModulus().bitLength() < 2048) {
      throw bad("Snowflake takes only RSA keys of 2048 bits or more. Generate a longer one.");
    }
    byte[] publicKey =
        rsa.generatePublic(new RSAPublicKeySpec(key.getModulus(), key.getPublicExponent()))
            .getEncoded();
    fingerprint =
        "SHA256:"
            + Base64.getEncoder().encodeToString(Hashing.sha256().hashBytes(publicKey).asBytes());
  }

  /** Null if the key or its passphrase is wrong, which is then a problem of the reader's. */
  public static @Nullable LoginKey parse(SettingsReader settings) {
    String text = settings.textOrEmpty(SnowflakeSettings.PRIVATE_KEY);
    try {
      return new LoginKey(decode(text, settings.textOrEmpty(SnowflakeSettings.PASSPHRASE)));
    } catch (UnusableKey e) {
      settings.problem(e.setting, String.valueOf(e.getMessage()));
    } catch (GeneralSecurityException | IOException | RuntimeException e) {
      // The cause is dropped: a parser's message may quote the key.
      settings.problem(
          SnowflakeSettings.PRIVATE_KEY,
          "This is not a whole RSA private key. Give the text of the key file (PKCS#8 or PKCS#1,"
              + " with or without its header and line breaks), not its path.");
    }
    return null;
  }

  private static PrivateKeyInfo decode(String text, String passphrase) throws IOException {
    if (text.isBlank()) {
      throw bad("Give the user's private key, or set snowflake.authenticator=oauth.");
    }
    if (text.contains("OPENSSH")) {
      throw bad("This key is in OpenSSH's format. Convert it: ssh-keygen -p -m PKCS8 -f FILE");
    }
    String compact = text.replaceAll("\\\\+[nr]|[\\s\\h\\\\\"'\\uFEFF]", "");
    Matcher pem = PEM.matcher(compact);
    String body = pem.find() ? pem.group(1) : compact;
    Matcher cipher = OPENSSL_CIPHER.matcher(body);
    if (cipher.matches()) {
      byte[] encrypted = Base64.getDecoder().decode(cipher.group(3));
      byte[] iv = HexFormat.of().parseHex(cipher.group(2));
      return decrypt(
          passphrase,
          secret ->
              fromPkcs1(
                  ASN1Sequence.getInstance(
                      new BcPEMDecryptorProvider(secret)
                          .get(cipher.group(1))
                          .decrypt(encrypted, iv))));
    }
    byte[] der = Base64.getDecoder().decode(body);
    if (der[0] == '-') {
      // A whole PEM file in Base64, as a Kubernetes secret shows it.
      return decode(new String(der, UTF_8), passphrase);
    }
    ASN1Sequence fields = ASN1Sequence.getInstance(der);
    if (fields.getObjectAt(1) instanceof ASN1BitString) {
      throw bad("This is the public key, which belongs in ALTER USER. Give the private one.");
    }
    if (fields.getObjectAt(1) instanceof ASN1OctetString && fields.size() == 2) {
      return decrypt(
          passphrase,
          secret ->
              new PKCS8EncryptedPrivateKeyInfo(der)
                  .decryptPrivateKeyInfo(
                      new JcePKCSPBEInputDecryptorProviderBuilder()
                          .setProvider(new BouncyCastleProvider())
                          .build(secret)));
    }
    return fields.size() >= PKCS1_FIELDS ? fromPkcs1(fields) : PrivateKeyInfo.getInstance(fields);
  }

  private static PrivateKeyInfo fromPkcs1(ASN1Sequence fields) throws IOException {
    return new PrivateKeyInfo(
        new AlgorithmIdentifier(PKCSObjectIdentifiers.rsaEncryption, DERNull.INSTANCE), fields);
  }

  private interface Decryption {
    PrivateKeyInfo with(char[] secret) throws IOException, PKCSException;
  }

  private static PrivateKeyInfo decrypt(String passphrase, Decryption decryption) {
    if (passphrase.isEmpty()) {
      throw new UnusableKey(
          SnowflakeSettings.PASSPHRASE, "The private key is encrypted. Give its passphrase.");
    }
    try {
      return decryption.with(passphrase.toCharArray());
    } catch (IOException | PKCSException | RuntimeException e) {
      throw new UnusableKey(
          SnowflakeSettings.PASSPHRASE, "This passphrase does not decrypt the private key.");
    }
  }

  private static UnusableKey bad(String problem) {
    return new UnusableKey(SnowflakeSettings.PRIVATE_KEY, problem);
  }

  /** Unlike a library's exception, its message is known not to quote the key. */
  private static final class UnusableKey extends RuntimeException {
    private static final long serialVersionUID = 1L;
    private final String setting;

    UnusableKey(String setting, String problem) {
      super(problem);
      this.setting = setting;
    }
  }

  public RSAPrivateCrtKey privateKey() {
    return key;
  }

  /** As DESC USER shows it in RSA_PUBLIC_KEY_FP. */
  public String fingerprint() {
    return fingerprint;
  }

  @Override
  public String advice(String user) {
    return "Check that DESC USER %s shows RSA_PUBLIC_KEY_FP %s, and that this machine's clock is right."
        .formatted(user, fingerprint);
  }
}
