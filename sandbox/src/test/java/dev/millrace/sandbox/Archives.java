package dev.millrace.sandbox;

import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.common.Version;
import dev.millrace.sandbox.cluster.Checkout;
import java.io.IOException;
import java.nio.file.FileSystem;
import java.nio.file.FileSystems;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;

/** Opens the zips that the build makes. */
final class Archives {
  private Archives() {}

  static Path cliZip() {
    return Checkout.current().home().resolve("cli/target/millrace-cli-" + Version.CURRENT + ".zip");
  }

  /** Starts something that was unzipped. It works in the directory, and its output goes there. */
  static Launch start(ProcessBuilder command, Path directory) throws IOException {
    Path out = directory.resolve("out.txt");
    Path err = directory.resolve("err.txt");
    command.directory(directory.toFile()).redirectOutput(out.toFile()).redirectError(err.toFile());
    return new Launch(command.start(), out, err);
  }

  /** The name of the zip's one top directory, which is also its own. */
  static String name(Path zip) {
    return zip.getFileName().toString().replace(".zip", "");
  }

  /** Keeps the files' permissions, and returns the top directory. */
  static Path unzip(Path zip, Path directory) throws IOException {
    try (FileSystem archive =
            FileSystems.newFileSystem(zip, Map.of("enablePosixFileAttributes", true));
        Stream<Path> entries = Files.walk(archive.getPath(name(zip)))) {
      for (Path entry : entries.toList()) {
        Path copy = Files.copy(entry, directory.resolve(entry.toString()));
        Files.setPosixFilePermissions(copy, Files.getPosixFilePermissions(entry));
      }
    }
    return directory.resolve(name(zip));
  }

  static List<Path> jarsIn(Path directory) throws IOException {
    try (Stream<Path> files = Files.list(directory)) {
      List<Path> jars = files.filter(file -> file.toString().endsWith(".jar")).sorted().toList();
      assertThat(jars).as("jars in %s", directory).isNotEmpty();
      return jars;
    }
  }
}
