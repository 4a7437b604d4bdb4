package dev.millrace.bigquery;

import static dev.millrace.bigquery.Mode.AT_LEAST_ONCE;
import static dev.millrace.bigquery.Mode.EXACTLY_ONCE;
import static dev.millrace.bigquery.Mode.LOAD;
import static dev.millrace.bigquery.Mode.UPSERT;
import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.emulators.faults.Fault;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CountDownLatch;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.MethodSource;

/** A connector that restarts in another mode, while rows of the first have yet to land. */
class ModeChangeTest extends SinkScenario {
  static Stream<Arguments> changes() {
    return Stream.of(Mode.values())
        .flatMap(
            from ->
                Stream.of(Mode.values())
                    .filter(to -> to != from)
                    .map(to -> Arguments.of(from, to)));
  }

  @ParameterizedTest
  @MethodSource("changes")
  void nothingIsLostAndBetweenExactModesNothingRepeats(Mode from, Mode to) {
    leaveRowsWaiting(from);
    mode = to;
    start().assign(T0);
    land("{'id':3}");

    assertThat(cloud.column("t", "id")).containsOnly(0L, 1L, 2L, 3L);
    if (from.stages() && to.stages()) {
      assertEachIdOnce("t", 4);
    }
    assertThat(cloud.ledger("sink").get("batches")).isEmpty();
  }

  @InModes({AT_LEAST_ONCE, UPSERT})
  void nothingIsSentWhileEarlierBatchesWaitAndHalfAnHourOfThatStopsTheTask() {
    Mode direct = mode;
    leaveRowsWaiting(LOAD);
    holdLandings(true);
    mode = direct;
    Worker worker = start().assign(T0);
    runFor(Duration.ofSeconds(3));
    clock.advance(Duration.ofMinutes(31));

    assertThat(runUntilFailure(worker)).contains("earlier write.mode", "Nothing has been lost");
    assertThat(cloud.calls("write.append")).isZero();
    assertThat(committed(T0)).isZero();
  }

  @Test
  void withNoLagEveryChangeRepeatsNothing() {
    cloud.createKeyedTable("t", "id INTEGER");
    int id = 0;
    for (Mode next : List.of(LOAD, AT_LEAST_ONCE, EXACTLY_ONCE, AT_LEAST_ONCE, LOAD, UPSERT)) {
      mode = next;
      Worker worker = start().assign(T0);
      land("{'id':" + id++ + "}");
      worker.kill();
    }
    assertEachIdOnce("t", id);
  }

  /** One batch is on its way into the table, and another is behind it. */
  private void leaveRowsWaiting(Mode from) {
    cloud.createKeyedTable("t", "id INTEGER");
    mode = from;
    Worker worker = start().assign(T0);
    failNextLanding(from == LOAD ? Fault.delayUntil(new CountDownLatch(1)) : Fault.hangBefore());
    produceIds(T0, 0, 2);
    runUntil(() -> cloud.calls(from.landingCall()) == 1);
    produceIds(T0, 2, 3);
    runUntil(
        () ->
            from.stages()
                ? cloud.ledger("sink").at("/positions/t/0/next").asInt() == 3
                : worker.hasTakenEverything());
    worker.commit();
    worker.kill();
    clock.advance(Duration.ofSeconds(10));
  }
}
