package dev.millrace.cli.view;

import com.google.common.base.Enums;
import java.util.Locale;

/** How an aggregate family combines its inputs, which a changelog does not say. */
public record Aggregate(String family, Kind kind) {

  /** The SQL compares against these names. */
  enum Kind {
    SUM,
    MIN,
    MAX,
    HLL
  }

  /** Takes {@code FAMILY=KIND}. */
  public static Aggregate parse(String text) {
    int equals = text.lastIndexOf('=');
    String name = text.substring(equals + 1).strip().toUpperCase(Locale.ROOT);
    Kind kind = Enums.getIfPresent(Kind.class, name).orNull();
    if (equals < 1 || kind == null || text.contains(":")) {
      throw new BadView(
          "'%s' is not FAMILY=KIND. Give a whole family and SUM, MIN, MAX or HLL, as in totals=SUM."
              .formatted(text));
    }
    return new Aggregate(text.substring(0, equals), kind);
  }
}
