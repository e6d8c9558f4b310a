package io.firn.tools.cli.copy;

import io.firn.common.Failure;
import io.firn.connect.Dialect;
import io.firn.row.TableName;
import io.firn.snowflake.SnowflakeSettings;
import io.firn.snowflake.account.Snowflake;
import io.firn.tools.cli.shared.AccountOption;
import io.firn.tools.cli.shared.WarehouseOption;
import java.io.IOException;
import java.io.PrintWriter;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.concurrent.Callable;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Option;
import picocli.CommandLine.ParameterException;
import picocli.CommandLine.Spec;
import picocli.CommandLine.Unmatched;

@Command(
    name = "copy",
    description = "Stream the rows of a MySQL or MariaDB table that Snowflake does not have yet.",
    footer =
        "The source's password is read from "
            + SourceDatabase.PASSWORD_VARIABLE
            + " or MYSQL_PWD, unless the URL has it.")
public final class CopyCommand implements Callable<Integer> {
  @Spec private CommandSpec spec;
  @Mixin private AccountOption target;
  @Mixin private WarehouseOption warehouse;

  @Option(
      names = "--from",
      required = true,
      paramLabel = "JDBC_URL",
      description = "Such as jdbc:mariadb://HOST/DATABASE?user=NAME, or with jdbc:mysql:.")
  private String from;

  @Option(
      names = "--table",
      required = true,
      paramLabel = "NAME",
      description = "The source table or view.")
  private String table;

  @Option(
      names = "--to",
      paramLabel = "TABLE",
      description = "TABLE or SCHEMA.TABLE in Snowflake. By default, the source's name.")
  private @Nullable String to;

  @Option(
      names = "--cursor",
      split = ",",
      paramLabel = "COLUMN",
      description = "Unique columns that rise with new rows. By default, the primary key.")
  private List<String> cursor = new ArrayList<>();

  @Option(
      names = "--after",
      paramLabel = "VALUE",
      description = "If the token is lost: the last copied row's value, once per cursor column.")
  private List<String> after = new ArrayList<>();

  @Option(
      names = "--service",
      paramLabel = "classic|high_performance",
      description = "By default the config's, or else classic.")
  private SnowflakeSettings.@Nullable Service service;

  /** Collected here so that picocli does not print them: one may be a password. */
  @Unmatched private List<String> unknown = new ArrayList<>();

  @Override
  public Integer call() throws IOException, SQLException, InterruptedException {
    if (!unknown.isEmpty()) {
      throw new ParameterException(
          spec.commandLine(), "An argument is unknown. It is not shown, in case it is a password.");
    }
    String password =
        System.getenv().getOrDefault(SourceDatabase.PASSWORD_VARIABLE, System.getenv("MYSQL_PWD"));
    Copy.Request request =
        new Copy.Request(new SourceDatabase(from, password), table, targetName(), cursor, after);
    Map<String, String> settings = Dialect.complete(target.settings());
    if (service != null) {
      settings.put(SnowflakeSettings.SERVICE, service.name().toLowerCase(Locale.ROOT));
    }
    PrintWriter err = spec.commandLine().getErr();
    try (Snowflake snowflake = new Snowflake(SnowflakeSettings.of(settings), "copy")) {
      ProgressBar progress = new ProgressBar(err, Boolean.getBoolean("firn.terminal"));
      Copy copy = new Copy(request, snowflake, warehouse.chosen(settings), progress);
      return copy.run().print(spec.commandLine().getOut(), err) ? 0 : 1;
    }
  }

  private @Nullable TableName targetName() {
    try {
      return to == null ? null : TableName.parse(to.strip());
    } catch (IllegalArgumentException e) {
      throw Failure.fatal("--to: " + e.getMessage());
    }
  }
}
