package io.firn.snowflake;

import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Closes Snowflake's clients off the caller's thread: during an outage that can take minutes. */
public final class Background {
  private static final Logger LOG = LoggerFactory.getLogger(Background.class);

  private Background() {}

  public static void close(String what, AutoCloseable resource) {
    Thread closer =
        new Thread(
            () -> {
              try {
                resource.close();
              } catch (Exception e) {
                LOG.info("The {} did not close cleanly: {}", what, e.toString());
              }
            },
            "firn-close");
    closer.setDaemon(true);
    closer.start();
  }
}
