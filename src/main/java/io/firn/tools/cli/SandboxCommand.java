package io.firn.tools.cli;

import io.firn.common.Failure;
import io.firn.tools.cli.shared.SandboxOption;
import io.firn.tools.sandbox.Identity;
import io.firn.tools.sandbox.Sandbox;
import java.io.IOException;
import java.io.PrintWriter;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.Callable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Option;
import picocli.CommandLine.Spec;

@Command(
    name = "sandbox",
    description = "Run a Kafka broker, a Connect worker and a Snowflake emulator until Ctrl-C.")
final class SandboxCommand implements Callable<Integer> {
  @Spec private CommandSpec spec;
  @Mixin private SandboxOption where;

  @Option(
      names = "--plugin",
      paramLabel = "PATH",
      description = "Another Connect plugin for the worker: a jar, or a folder of jars.")
  private List<Path> plugins = new ArrayList<>();

  @Override
  public Integer call() throws IOException, InterruptedException {
    for (Path plugin : plugins) {
      if (!Files.isDirectory(plugin.toRealPath()) && !plugin.toString().endsWith(".jar")) {
        throw Failure.fatal("--plugin takes a jar or a folder. Unpack " + plugin + " first.");
      }
    }
    PrintWriter err = spec.commandLine().getErr();
    try (Sandbox sandbox = Sandbox.in(where.folder)) {
      err.println("Starting a broker, a Connect worker and the emulator in " + where.folder);
      sandbox.start(plugins);
      Identity identity = sandbox.identity();
      PrintWriter out = spec.commandLine().getOut();
      out.println("Kafka     " + identity.bootstrap());
      out.println("Connect   " + identity.connect().url());
      out.println("Emulator  " + identity.account().settings().get("snowflake.url.name"));
      out.println("Login     \"config\" in " + sandbox.readyFile());
      err.println("Ready. Ctrl-C stops it; its topics, connectors and tables are kept.");
      sandbox.supervise(err::println);
    }
    return 0;
  }
}
