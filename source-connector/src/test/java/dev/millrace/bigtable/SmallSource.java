package dev.millrace.bigtable;

import dev.millrace.bigtable.config.SourceConfig;
import dev.millrace.common.Environment;
import dev.millrace.common.GoogleAccess;
import java.util.Map;

/** The least that a source needs, for tests of its parts. Its table is p/i/t. */
public final class SmallSource {
  public static final Map<String, String> SETTINGS =
      Map.of(
          "gcp.project.id", "p",
          "bigtable.instance.id", "i",
          "bigtable.table.id", "t",
          "topic", "changes");
  public static final SourceConfig CONFIG = SourceConfig.from(SETTINGS);

  private SmallSource() {}

  public static GoogleAccess access(String emulator) {
    return new GoogleAccess(
        CONFIG.gcp(), Environment.of(Map.of("BIGTABLE_EMULATOR_HOST", emulator)));
  }
}
