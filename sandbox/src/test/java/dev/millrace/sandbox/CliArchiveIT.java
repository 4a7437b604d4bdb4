package dev.millrace.sandbox;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** The command-line archive: in a path with spaces, through a link, under the C locale. */
class CliArchiveIT {
  private static final Path JAVA_HOME = Path.of(System.getProperty("java.home"));

  private static Path home;
  private static Path link;

  @TempDir Path directory;

  @BeforeAll
  static void install(@TempDir Path root) throws IOException {
    home = Archives.unzip(Archives.cliZip(), Files.createDirectory(root.resolve("my tools")));
    link =
        Files.createSymbolicLink(
            root.resolve("millrace"), root.relativize(home.resolve("bin/millrace")));
  }

  @Test
  void helpListsOnlyTheCommandsThatItHas() throws Exception {
    assertThat(run(JAVA_HOME, "--help").exits(0).out())
        .contains("  preview ", "  check ", "  errors ")
        .doesNotContain("  demo ", "  sandbox ", "  bench ");
  }

  @Test
  void previewMapsARecordByABundledExample() throws Exception {
    Files.writeString(directory.resolve("my r.jsonl"), "{\"key\": \"é\", \"payload\": \"{}\"}");
    String example = home.resolve("etc/bq-writer-1.json").toString();

    assertThat(run(JAVA_HOME, "preview", example, "my r.jsonl").exits(0).out())
        .hasLineCount(1)
        .contains("\"account_id\":\"é\"");
  }

  @ParameterizedTest
  @ValueSource(strings = {"demo", "sandbox", "bench"})
  void aCommandThatNeedsTheCheckoutSaysSo(String command) throws Exception {
    assertThat(run(JAVA_HOME, command).exits(2).err())
        .contains("Run ./millrace " + command + " in a checkout");
  }

  @Test
  void aMissingJavaIsNamed() throws Exception {
    assertThat(run(directory, "--help").exits(1).err())
        .contains("cannot find " + directory.resolve("bin/java"), "Install Java 17 or later");
  }

  @ParameterizedTest
  @CsvSource({
    "java version \"1.8.0_402\", 0, is version 1.8.0_402",
    "openjdk version \"11.0.22\" 2024-01-16, 0, is version 11.0.22",
    "No Java runtime present, 1, does not run: No Java runtime present"
  })
  void aJavaThatIsTooOldOrBrokenIsNamed(String banner, int status, String fault) throws Exception {
    Path java = Files.createDirectory(directory.resolve("bin")).resolve("java");
    Files.writeString(java, "#!/bin/sh\necho '%s' >&2\nexit %d\n".formatted(banner, status));
    Files.setPosixFilePermissions(java, PosixFilePermissions.fromString("rwx------"));

    assertThat(run(directory, "--help").exits(1).err()).contains(fault, "Install Java 17 or later");
  }

  private Launch run(Path javaHome, String... arguments) throws IOException {
    ProcessBuilder builder = new ProcessBuilder(arguments);
    builder.command().add(0, link.toString());
    builder.environment().put("JAVA_HOME", javaHome.toString());
    builder.environment().put("LC_ALL", "C");
    return Archives.start(builder, directory);
  }
}
