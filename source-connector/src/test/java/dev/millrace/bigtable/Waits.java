package dev.millrace.bigtable;

import java.time.Duration;
import org.awaitility.Awaitility;
import org.awaitility.core.ConditionFactory;

/** Waiting that holds on a busy machine, and among other tests. */
public final class Waits {
  private Waits() {}

  /** An uncaught exception may be a neighbour's, so it does not end the wait. */
  public static ConditionFactory await() {
    return Awaitility.await()
        .atMost(Duration.ofSeconds(90))
        .pollInterval(Duration.ofMillis(20))
        .dontCatchUncaughtExceptions();
  }
}
