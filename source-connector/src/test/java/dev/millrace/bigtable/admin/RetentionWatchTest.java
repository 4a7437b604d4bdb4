package dev.millrace.bigtable.admin;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.millrace.bigtable.config.SourceConfig;
import dev.millrace.common.Environment;
import dev.millrace.common.GoogleAccess;
import dev.millrace.emulators.bigtable.BigtableEmulator;
import dev.millrace.emulators.bigtable.EmulatedTable;
import io.grpc.Status;
import java.time.Duration;
import java.util.Map;
import java.util.Optional;
import org.junit.jupiter.api.Test;

class RetentionWatchTest {
  private static final SourceConfig CONFIG =
      SourceConfig.from(
          Map.of(
              "gcp.project.id", "my-project",
              "bigtable.instance.id", "my-instance",
              "bigtable.table.id", "accounts",
              "topic", "changes"));

  @Test
  void followsTheTableForgetsWhenRefusedAndRemembersThroughAnOutage() {
    try (BigtableEmulator bigtable = BigtableEmulator.start();
        RetentionWatch watch = watch(bigtable)) {
      EmulatedTable table = bigtable.createTable("my-project", "my-instance", "accounts", "cf");
      table.enableStream(Duration.ofDays(5));
      watch.start(Duration.ofMillis(10));
      awaitLatest(watch, Optional.of(Duration.ofDays(5)));

      bigtable.deny("bigtable.tables.get");
      awaitLatest(watch, Optional.empty());

      table.enableStream(Duration.ofDays(2));
      bigtable.allow("bigtable.tables.get");
      awaitLatest(watch, Optional.of(Duration.ofDays(2)));

      bigtable.failNext("GetTable", Status.UNAVAILABLE, 20);
      table.enableStream(Duration.ofDays(3));
      await()
          .pollInterval(Duration.ofMillis(5))
          .atMost(Duration.ofSeconds(30))
          .failFast(() -> assertThat(watch.latest()).isPresent())
          .until(() -> watch.latest().equals(Optional.of(Duration.ofDays(3))));
    }
  }

  private static RetentionWatch watch(BigtableEmulator bigtable) {
    Environment environment = Environment.of(Map.of("BIGTABLE_EMULATOR_HOST", bigtable.hostPort()));
    return new RetentionWatch(
        new GoogleAccess(CONFIG.gcp(), environment), CONFIG.table(), Thread::new);
  }

  private static void awaitLatest(RetentionWatch watch, Optional<Duration> expected) {
    await().atMost(Duration.ofSeconds(30)).until(watch::latest, expected::equals);
  }
}
