package dev.millrace.cli.view;

import java.time.Instant;
import java.time.ZoneOffset;
import java.time.format.DateTimeFormatter;
import java.util.Locale;

/** The last commit time that a view takes in. */
public record AsOf(Instant time) {
  String sql() {
    return "TIMESTAMP '%s'".formatted(time);
  }

  /** For the end of a table's name. */
  String label() {
    return DateTimeFormatter.ofPattern("uuuuMMdd_HHmmss", Locale.ROOT)
        .format(time.atOffset(ZoneOffset.UTC));
  }
}
