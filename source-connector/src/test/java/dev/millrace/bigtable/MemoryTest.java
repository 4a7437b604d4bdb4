package dev.millrace.bigtable;

import static dev.millrace.bigtable.Waits.await;
import static org.assertj.core.api.Assertions.assertThat;

import com.google.protobuf.ByteString;
import dev.millrace.bigtable.config.SourceConfig;
import dev.millrace.bigtable.partition.KeyRange;
import dev.millrace.bigtable.partition.Position;
import dev.millrace.bigtable.read.Budget;
import dev.millrace.bigtable.read.ChangeReader;
import dev.millrace.bigtable.read.Hoarder;
import dev.millrace.bigtable.read.Patience;
import dev.millrace.bigtable.read.TableClient;
import dev.millrace.common.GoogleAccess;
import java.time.Duration;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.List;
import java.util.concurrent.Executors;
import java.util.concurrent.atomic.AtomicLong;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.parallel.ResourceLock;

class MemoryTest extends SourceFixture {
  private static final long LIMIT = 16 << 20;
  private static final int PARTITIONS = 150;

  private final Budget budget = new Budget(LIMIT);
  private final Hoarder hoarder = new Hoarder();
  private final AtomicLong held = hoarder.held;

  @Test
  @ResourceLock(HEAP)
  void aBurstOnEveryPartitionStaysWithinTheBufferUntilItIsTaken() {
    List<ByteString> rows =
        IntStream.range(0, PARTITIONS).mapToObj(i -> bytes("r" + (100 + i))).toList();
    table.enableStream(Duration.ofDays(1));
    table.reshape(rows);
    SourceConfig config = SourceConfig.from(settings);
    GoogleAccess access = new GoogleAccess(config.gcp(), environment);
    Position now = new Position.Time(ChronoUnit.MICROS.between(Instant.EPOCH, Instant.now()));
    try (TableClient client = new TableClient(access, config.table(), Patience.BRIEF);
        ChangeReader reader =
            new ChangeReader(
                client,
                budget,
                Duration.ofSeconds(20),
                Duration.ofHours(1),
                Executors.defaultThreadFactory())) {
      for (int i = 0; i < PARTITIONS; i++) {
        ByteString end = i + 1 < PARTITIONS ? rows.get(i + 1) : ByteString.EMPTY;
        var unused = reader.open(new KeyRange(rows.get(i), end), List.of(now), hoarder);
      }
      eventually(() -> assertThat(bigtable.openStreams()).isEqualTo(PARTITIONS));
      ByteString value = bytes("x".repeat(400_000));
      rows.forEach(row -> table.mutate(row, List.of(set("cf", "q", value))));

      eventually(() -> assertThat(held).hasValueGreaterThan(LIMIT / 4));
      await().during(Duration.ofSeconds(1)).until(() -> held.get() < LIMIT);

      eventually(
          () -> {
            budget.release(held.getAndSet(0));
            assertThat(hoarder.heard).containsExactlyInAnyOrderElementsOf(rows);
          });
    }
  }
}
