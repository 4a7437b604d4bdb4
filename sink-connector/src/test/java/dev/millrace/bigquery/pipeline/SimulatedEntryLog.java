package dev.millrace.bigquery.pipeline;

import dev.millrace.bigquery.commit.Outstanding;
import java.time.Clock;
import java.util.concurrent.Executor;
import java.util.function.Consumer;

/** Lets the simulation, which is in another package, drive the real {@link EntryLog}. */
public final class SimulatedEntryLog {
  private final EntryLog entries;

  public SimulatedEntryLog(Consumer<byte[]> log, Executor thread, Clock clock) {
    this.entries = new EntryLog(log, count -> {}, thread, clock);
  }

  public void add(byte[] entry, Outstanding.Span span) {
    entries.add(entry, span);
  }

  public void writeIfDue() {
    entries.writeIfDue();
  }
}
