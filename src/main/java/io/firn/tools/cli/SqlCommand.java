package io.firn.tools.cli;

import io.firn.tools.cli.shared.AccountOption;
import io.firn.tools.cli.shared.OutputFormat;
import io.firn.tools.cli.shared.QueryRows;
import java.io.IOException;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.concurrent.Callable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;
import picocli.CommandLine.Spec;

@Command(name = "sql", description = "Run one SQL statement and print its result.")
final class SqlCommand implements Callable<Integer> {
  @Spec private CommandSpec spec;
  @Mixin private AccountOption target;

  @Option(
      names = "--format",
      paramLabel = "table|json",
      description = "A table (the default), or one JSON object per row.")
  private OutputFormat format = OutputFormat.TABLE;

  @Parameters(paramLabel = "SQL", description = "The statement, in quotes.")
  private String sql;

  @Override
  public Integer call() throws IOException, SQLException {
    try (Connection connection = target.connect();
        QueryRows rows = new QueryRows(QueryRows.prepare(connection), sql)) {
      format.print(rows, spec.commandLine().getOut());
    }
    return 0;
  }
}
