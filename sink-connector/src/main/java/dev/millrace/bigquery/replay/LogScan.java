package dev.millrace.bigquery.replay;

import dev.millrace.bigquery.write.GcsFolder;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.function.Consumer;

/** One reading of the error log, oldest file first, with one file in memory at a time. */
final class LogScan {
  private static final int MAX_NAMED = 100;

  private final List<String> named = new ArrayList<>();
  private long damaged;

  private LogScan() {}

  static Damage run(
      GcsFolder log,
      List<String> files,
      Selection selection,
      Watchdog watchdog,
      Consumer<Entry> visitor) {
    LogScan scan = new LogScan();
    for (String file : files) {
      if (selection.mayBeIn(file)) {
        log.forEachLine(file, line -> scan.parse(line).filter(selection::takes).ifPresent(visitor));
        watchdog.progressed();
      }
    }
    return new Damage(scan.damaged, scan.named);
  }

  private Optional<Entry> parse(GcsFolder.Line line) {
    try {
      return Optional.of(Entry.parse(line));
    } catch (Entry.Damaged e) {
      if (damaged++ < MAX_NAMED) {
        named.add(line.place() + ": " + e.getMessage());
      }
      return Optional.empty();
    }
  }
}
