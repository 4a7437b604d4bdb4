package dev.millrace.bigtable.config;

import dev.millrace.common.BadSetting;
import java.time.Duration;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** How long Bigtable keeps a change stream. */
public record Retention(Duration period) {
  private static final Duration SHORTEST = Duration.ofDays(1);
  public static final Duration LONGEST = Duration.ofDays(7);

  private static final Pattern FORM =
      Pattern.compile(
          "(?:(\\d{1,9})d)?(?:(\\d{1,9})h)?(?:(\\d{1,9})m)?(?:(\\d{1,9})s)?",
          Pattern.CASE_INSENSITIVE);

  public static Retention parse(String setting, String text) {
    Matcher parts = FORM.matcher(text);
    if (text.isEmpty() || !parts.matches()) {
      throw new BadSetting(
          setting,
          "'%s' is not valid. Give a period in d, h, m or s, such as 5d, 36h or 1d12h."
              .formatted(text));
    }
    Duration period =
        Duration.ofDays(number(parts, 1))
            .plusHours(number(parts, 2))
            .plusMinutes(number(parts, 3))
            .plusSeconds(number(parts, 4));
    if (period.compareTo(SHORTEST) < 0 || period.compareTo(LONGEST) > 0) {
      throw new BadSetting(
          setting,
          "Bigtable keeps a change stream for 1 to 7 days, not %s. Give a period from 1d to 7d."
              .formatted(text));
    }
    return new Retention(period);
  }

  /** As the setting is written, such as {@code 1d12h}. */
  @Override
  public String toString() {
    return part(period.toDays(), "d")
        + part(period.toHoursPart(), "h")
        + part(period.toMinutesPart(), "m")
        + part(period.toSecondsPart(), "s");
  }

  private static String part(long count, String unit) {
    return count == 0 ? "" : count + unit;
  }

  private static long number(Matcher parts, int group) {
    return parts.group(group) == null ? 0 : Long.parseLong(parts.group(group));
  }
}
