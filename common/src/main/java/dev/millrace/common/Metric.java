package dev.millrace.common;

import java.util.function.DoubleSupplier;
import java.util.function.LongSupplier;
import java.util.function.Supplier;

/** A number that a task reports. Any thread reads it, so a reading must never wait for the task. */
public record Metric(String name, String description, Class<?> type, Supplier<Number> reading) {
  /** A count since the task started. */
  public static Metric counter(String name, String description, LongSupplier reading) {
    return new Metric(name, description, Long.class, reading::getAsLong);
  }

  /** A value that may be fractional, fall, or be NaN because it is not known. */
  public static Metric gauge(String name, String description, DoubleSupplier reading) {
    return new Metric(name, description, Double.class, reading::getAsDouble);
  }
}
