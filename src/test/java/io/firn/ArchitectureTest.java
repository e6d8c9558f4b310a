package io.firn;

import static com.tngtech.archunit.lang.syntax.ArchRuleDefinition.noClasses;
import static com.tngtech.archunit.library.Architectures.layeredArchitecture;

import com.tngtech.archunit.core.domain.JavaClasses;
import com.tngtech.archunit.core.importer.ClassFileImporter;
import com.tngtech.archunit.core.importer.ImportOption;
import org.junit.jupiter.api.Test;

class ArchitectureTest {
  private static final JavaClasses SOURCE =
      new ClassFileImporter()
          .withImportOption(new ImportOption.DoNotIncludeTests())
          .importPackages("io.firn");

  @Test
  void packagesDependOneWay() {
    var layers = layeredArchitecture().consideringOnlyDependenciesInLayers();
    for (String name :
        "row schema alert delivery snowflake kafka connect emulator sandbox cli".split(" ", -1)) {
      layers =
          layers.layer(name).definedBy("io.firn." + name + "..", "io.firn.tools." + name + "..");
    }
    layers
        .whereLayer("row")
        .mayNotAccessAnyLayer()
        .whereLayer("schema")
        .mayOnlyAccessLayers("row")
        .whereLayer("alert")
        .mayOnlyAccessLayers("row", "schema")
        .whereLayer("delivery")
        .mayOnlyAccessLayers("row", "schema", "alert")
        .whereLayer("snowflake")
        .mayOnlyAccessLayers("row", "schema", "alert", "delivery")
        .whereLayer("kafka")
        .mayOnlyAccessLayers("alert")
        .whereLayer("connect")
        .mayOnlyAccessLayers("row", "schema", "alert", "delivery", "snowflake", "kafka")
        // Sharing nothing with the plugin keeps one mistake from cancelling another.
        .whereLayer("emulator")
        .mayNotAccessAnyLayer()
        .whereLayer("sandbox")
        .mayOnlyBeAccessedByLayers("cli")
        .whereLayer("cli")
        .mayNotBeAccessedByAnyLayer()
        .check(SOURCE);
  }

  @Test
  void onlyTheSnowflakePackageUsesSnowflakesLibraries() {
    noClasses()
        .that()
        .resideOutsideOfPackage("io.firn.snowflake..")
        .should()
        .dependOnClassesThat()
        .resideInAnyPackage("net.snowflake..", "com.snowflake..")
        .check(SOURCE);
  }

  @Test
  void thePluginNeedsNeitherWorkerInternalsNorTheCommandsLibraries() {
    noClasses()
        .that()
        .resideOutsideOfPackages(
            "io.firn.tools.cli..", "io.firn.tools.sandbox..", "io.firn.tools.emulator..")
        .should()
        .dependOnClassesThat()
        .resideInAnyPackage(
            "org.apache.kafka.connect.runtime..",
            "org.apache.kafka.connect.json..",
            "picocli..",
            "org.duckdb..")
        .check(SOURCE);
  }
}
