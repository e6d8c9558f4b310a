package io.firn.tools.cli.shared;

import io.firn.tools.sandbox.Sandbox;
import java.nio.file.Path;
import picocli.CommandLine.Option;

/** Which sandbox a command means. */
public final class SandboxOption {
  @Option(
      names = "--sandbox",
      paramLabel = "DIR",
      defaultValue = Sandbox.DEFAULT_FOLDER,
      description = "The sandbox's folder (default: ${DEFAULT-VALUE}).")
  public Path folder;
}
