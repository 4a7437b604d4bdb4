package dev.millrace.bigquery;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.ByteArrayOutputStream;
import java.io.PrintStream;

/** What the whole JVM logs until this is closed. A test that uses it locks {@code SYSTEM_ERR}. */
final class WorkerLog implements AutoCloseable {
  private final ByteArrayOutputStream log = new ByteArrayOutputStream();
  private final PrintStream before = System.err;

  WorkerLog() {
    System.setErr(new PrintStream(log, true, UTF_8));
  }

  String text() {
    return log.toString(UTF_8);
  }

  @Override
  public void close() {
    System.setErr(before);
    before.print(text());
  }
}
