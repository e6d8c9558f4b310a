package io.firn.testing;

import static org.assertj.core.api.Assertions.assertThat;

import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** Keeps -Plive from passing on the emulator for want of a config. */
@Tag("live")
class LiveAccountTest {
  @Test
  void eachTestWorksInASchemaOfItsOwnWhichIsThenDropped() {
    assertThat(System.getProperty("firn.config"))
        .as("-Plive needs -Dfirn.config=FILE")
        .isNotBlank();
    try (Account observer = Account.create()) {
      String show;
      try (Account account = Account.create()) {
        String schema = account.settings().get("snowflake.schema.name");
        assertThat(account.query("SELECT CURRENT_SCHEMA() AS s").get(0)).containsEntry("S", schema);
        show = "SHOW SCHEMAS LIKE '" + schema + "'";
        assertThat(observer.query(show)).hasSize(1);
      }
      assertThat(observer.query(show)).isEmpty();
    }
  }
}
