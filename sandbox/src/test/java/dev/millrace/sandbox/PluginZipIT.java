package dev.millrace.sandbox;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import dev.millrace.common.Version;
import dev.millrace.sandbox.cluster.Checkout;
import dev.millrace.sandbox.cluster.SandboxOptions;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.zip.ZipEntry;
import java.util.zip.ZipFile;
import java.util.zip.ZipInputStream;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.FieldSource;
import org.junit.jupiter.params.provider.ValueSource;

class PluginZipIT {
  record Plugin(Path zip, String service, String example) {
    String name() {
      return zip.getFileName().toString().replace(".zip", "");
    }
  }

  static final List<Plugin> PLUGINS =
      List.of(
          new Plugin(Checkout.current().sourceZip(), "source.SourceConnector", "bigtable-source"),
          new Plugin(Checkout.current().sinkZip(), "sink.SinkConnector", "bq-writer-1"));

  @ParameterizedTest
  @FieldSource("PLUGINS")
  void hasTheLayoutOfAHubArchive(Plugin plugin) throws IOException {
    String root = plugin.name() + "/";
    try (ZipFile zip = new ZipFile(plugin.zip().toFile())) {
      assertThat(zip.stream().map(ZipEntry::getName))
          .allMatch(
              name ->
                  name.matches("\\Q" + root + "\\E(manifest.json|(lib|doc|etc|monitoring)/.*)?"))
          .contains(root + "doc/LICENSE", root + "etc/" + plugin.example() + ".json")
          .contains(root + "monitoring/jmx-exporter.yaml", root + "monitoring/alerts.yaml");
      JsonNode manifest =
          new ObjectMapper().readTree(zip.getInputStream(zip.getEntry(root + "manifest.json")));
      assertThat(manifest.path("version").asText()).isEqualTo(Version.CURRENT);
    }
  }

  @ParameterizedTest
  @FieldSource("PLUGINS")
  void leavesKafkaAndLoggingToTheWorker(Plugin plugin) throws IOException {
    try (ZipFile zip = new ZipFile(plugin.zip().toFile())) {
      assertThat(zip.stream().map(entry -> entry.getName().replaceAll(".*/", "")))
          .contains(plugin.name() + ".jar")
          .noneMatch(
              name -> name.matches("(kafka|connect-|slf4j|millrace-emulators|duckdb).*\\.jar"));
    }
  }

  @ParameterizedTest
  @FieldSource("PLUGINS")
  void declaresItsConnectorToTheServiceLoader(Plugin plugin) throws IOException {
    String service = "META-INF/services/org.apache.kafka.connect." + plugin.service();
    List<String> declared = new ArrayList<>();
    try (ZipFile zip = new ZipFile(plugin.zip().toFile());
        ZipInputStream jar =
            new ZipInputStream(
                zip.getInputStream(zip.getEntry("%1$s/lib/%1$s.jar".formatted(plugin.name()))))) {
      for (ZipEntry entry = jar.getNextEntry(); entry != null; entry = jar.getNextEntry()) {
        if (entry.getName().equals(service)) {
          declared.addAll(new String(jar.readAllBytes(), UTF_8).lines().toList());
        }
      }
    }
    assertThat(declared)
        .contains(Checkout.current().example(plugin.example()).setting("connector.class"));
  }

  @ParameterizedTest
  @ValueSource(strings = {SandboxOptions.NEWEST_KAFKA, SandboxOptions.OLDEST_KAFKA})
  void workersHaveNothingThatCouldStandInForAMissingJar(String version) throws IOException {
    Path list = Checkout.current().home().resolve("sandbox/target/kafka/" + version + ".classpath");

    assertThat(Files.readString(list).split(":", -1))
        .extracting(jar -> Path.of(jar).getFileName().toString())
        .contains("connect-runtime-" + version + ".jar", "kafka-clients-" + version + ".jar")
        .noneMatch(name -> name.matches("(millrace|grpc|gax|google-).*"));
  }
}
