package io.firn.tools.cli.shared;

import io.firn.alert.AlertSettings;
import io.firn.common.Sql;
import io.firn.row.Names;
import java.sql.Connection;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.Map;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Option;

/**
 * Chooses the warehouse for a command's queries. A user made only for streaming may have no default
 * warehouse.
 */
public final class WarehouseOption {
  @Option(
      names = "--warehouse",
      paramLabel = "NAME",
      description =
          "The warehouse to run on. By default the config's for alerts, or else the user's.")
  private @Nullable String name;

  /** Empty for the user's default. */
  public String chosen(Map<String, String> settings) {
    return (name != null ? name : settings.getOrDefault(AlertSettings.WAREHOUSE, "")).strip();
  }

  public void use(Connection connection, Map<String, String> settings) throws SQLException {
    String chosen = chosen(settings);
    if (!chosen.isBlank()) {
      try (Statement statement = connection.createStatement()) {
        statement.execute("USE WAREHOUSE " + Sql.quote(Names.normalize(chosen)));
      } catch (SQLException e) {

        throw new SQLException(
            "Cannot use the warehouse "
                + chosen
                + ". Check its name and that the role has USAGE on it.",
            e);
      }
    }
  }
}
