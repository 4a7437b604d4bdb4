package dev.millrace.bigquery.mapping.value;

import static java.util.stream.Collectors.toUnmodifiableMap;

import dev.millrace.bigquery.schema.Kind;
import java.math.BigDecimal;
import java.math.BigInteger;
import java.time.Duration;
import java.time.Instant;
import java.time.LocalDate;
import java.time.LocalDateTime;
import java.time.LocalTime;
import java.time.OffsetDateTime;
import java.time.OffsetTime;
import java.time.ZoneOffset;
import java.time.temporal.ChronoUnit;
import java.util.Arrays;
import java.util.Date;
import java.util.Map;
import org.apache.kafka.connect.data.Decimal;
import org.apache.kafka.connect.data.Field;
import org.apache.kafka.connect.data.Schema;
import org.apache.kafka.connect.data.Struct;
import org.jspecify.annotations.Nullable;

/**
 * The named Connect schemas that mean more than their physical type, with the column that each
 * creates. Years, durations, intervals, UUIDs, enums and bits mean just that type, so are not here.
 */
@SuppressWarnings("JavaUtilDate") // Connect's logical types are java.util.Date.
public enum Logical {
  CONNECT_DATE(org.apache.kafka.connect.data.Date.LOGICAL_NAME, Kind.DATE),
  CONNECT_TIME(org.apache.kafka.connect.data.Time.LOGICAL_NAME, Kind.TIME),
  CONNECT_TIMESTAMP(org.apache.kafka.connect.data.Timestamp.LOGICAL_NAME, Kind.TIMESTAMP),
  DECIMAL(Decimal.LOGICAL_NAME, Kind.NUMERIC),
  DATE("io.debezium.time.Date", Kind.DATE),
  TIME("io.debezium.time.Time", Kind.TIME),
  MICRO_TIME("io.debezium.time.MicroTime", Kind.TIME),
  NANO_TIME("io.debezium.time.NanoTime", Kind.TIME),
  TIMESTAMP("io.debezium.time.Timestamp", Kind.DATETIME),
  MICRO_TIMESTAMP("io.debezium.time.MicroTimestamp", Kind.DATETIME),
  NANO_TIMESTAMP("io.debezium.time.NanoTimestamp", Kind.DATETIME),
  ZONED_TIMESTAMP("io.debezium.time.ZonedTimestamp", Kind.TIMESTAMP),
  ZONED_TIME("io.debezium.time.ZonedTime", Kind.TIME),
  ISO_DATE("io.debezium.time.IsoDate", Kind.DATE),
  ISO_TIME("io.debezium.time.IsoTime", Kind.TIME),
  /** Debezium appends a Z, but the database's column has no zone. */
  ISO_TIMESTAMP("io.debezium.time.IsoTimestamp", Kind.DATETIME),
  VARIABLE_DECIMAL("io.debezium.data.VariableScaleDecimal", Kind.BIGNUMERIC),
  JSON("io.debezium.data.Json", Kind.JSON),
  GEOGRAPHY("io.debezium.data.geometry.Geography", Kind.GEOGRAPHY);

  public static final String INFINITY = "infinity";
  public static final String MINUS_INFINITY = "-infinity";

  /** What PostgreSQL's driver, and so Debezium, sends for an infinite timestamp in any unit. */
  private static final long INFINITE_TIMESTAMP = 9_223_372_036_825_200_000L;

  private static final long MINUS_INFINITE_TIMESTAMP = -9_223_372_036_832_400_000L;

  /** Infinite dates overflow Debezium's count of days, one way in streams and one in snapshots. */
  private static final Map<Integer, String> INFINITE_DATES =
      Map.of(
          -2_147_472_692, INFINITY,
          -2_147_472_691, MINUS_INFINITY,
          -622_191_234, INFINITY,
          -625_821_272, MINUS_INFINITY);

  private static final String DECIMAL_PRECISION = "connect.decimal.precision";
  private static final Map<String, Logical> BY_NAME =
      Arrays.stream(values()).collect(toUnmodifiableMap(type -> type.schemaName, type -> type));

  private final String schemaName;
  private final Kind creates;

  Logical(String schemaName, Kind creates) {
    this.schemaName = schemaName;
    this.creates = creates;
  }

  public static @Nullable Logical of(@Nullable Schema schema) {
    String name = schema == null ? null : schema.name();
    return name == null ? null : BY_NAME.get(name);
  }

  /** The type of a new column for this schema, if its name decides that. */
  public static @Nullable Kind kind(Schema schema) {
    Logical logical = of(schema);
    if (logical == DECIMAL) {
      return decimalKind(schema);
    }
    return logical == null ? null : logical.creates;
  }

  static boolean isJson(@Nullable Schema schema) {
    return of(schema) == JSON;
  }

  /**
   * The value in a class that says what it means: LocalDate, LocalTime, LocalDateTime, Instant or
   * BigDecimal. A time beyond one day is a Duration, and PostgreSQL's infinities are the texts
   * "infinity" and "-infinity". Anything else, and text that cannot be read, stays as it is.
   */
  public static Object resolve(Object value, @Nullable Schema schema) {
    Logical logical = of(schema);
    return logical == null ? value : logical.meaning(value);
  }

  /** As {@link #resolve}, for a caller that has looked the schema up once for many values. */
  public Object meaning(Object value) {
    if (value instanceof String text) {
      Object read = fromText(text);
      return read == null ? text : read;
    } else if (value instanceof Long || value instanceof Integer) {
      return fromCount((Number) value);
    } else if (value instanceof Date date) {
      return fromDate(date);
    }
    return this == VARIABLE_DECIMAL && value instanceof Struct struct ? decimal(struct) : value;
  }

  private Object fromDate(Date date) {
    return switch (this) {
      case CONNECT_DATE -> Times.connectDate(date);
      case CONNECT_TIME -> Times.connectTime(date);
      default -> {
        String infinity = infinity(date.getTime());
        yield infinity != null ? infinity : Times.instant(date);
      }
    };
  }

  private Object fromCount(Number number) {
    long count = number.longValue();
    return switch (this) {
      case DATE -> date(number);
      case TIME -> timeOfDay(Duration.ofMillis(count));
      case MICRO_TIME -> timeOfDay(Duration.of(count, ChronoUnit.MICROS));
      case NANO_TIME -> timeOfDay(Duration.ofNanos(count));
      case TIMESTAMP -> civil(count, 1_000);
      case MICRO_TIMESTAMP -> civil(count, 1_000_000);
      case NANO_TIMESTAMP -> civil(count, 1_000_000_000);
      default -> number;
    };
  }

  private @Nullable Object fromText(String text) {
    return switch (this) {
      case ZONED_TIME, ISO_TIME -> {
        OffsetTime time = TimeText.time(text);
        yield time == null ? null : time.withOffsetSameInstant(ZoneOffset.UTC).toLocalTime();
      }
      case ZONED_TIMESTAMP, ISO_DATE, ISO_TIMESTAMP -> {
        OffsetDateTime time = TimeText.dateTime(text);
        yield time == null ? null : fromDateTime(time);
      }
      default -> null;
    };
  }

  private Object fromDateTime(OffsetDateTime time) {
    Instant instant = time.toInstant();
    return switch (this) {
      case ISO_DATE -> time.toLocalDate();
      case ISO_TIMESTAMP -> LocalDateTime.ofInstant(instant, ZoneOffset.UTC);
      default -> instant;
    };
  }

  private static Object date(Number number) {
    if (!(number instanceof Integer days)) {
      return number;
    }
    String infinity = days < 0 ? INFINITE_DATES.get(days) : null;
    return infinity != null ? infinity : LocalDate.ofEpochDay(days);
  }

  /** MySQL's TIME spans ±838 hours, and PostgreSQL's includes 24:00:00. */
  private static Object timeOfDay(Duration time) {
    return time.isNegative() || time.toDays() > 0 ? time : LocalTime.ofNanoOfDay(time.toNanos());
  }

  private static Object civil(long count, int perSecond) {
    String infinity = infinity(count);
    if (infinity != null) {
      return infinity;
    }
    int nanos = Math.floorMod(count, perSecond) * (1_000_000_000 / perSecond);
    return LocalDateTime.ofEpochSecond(Math.floorDiv(count, perSecond), nanos, ZoneOffset.UTC);
  }

  private static @Nullable String infinity(long count) {
    if (count == INFINITE_TIMESTAMP) {
      return INFINITY;
    }
    return count == MINUS_INFINITE_TIMESTAMP ? MINUS_INFINITY : null;
  }

  private static BigDecimal decimal(Struct struct) {
    Field scale = struct.schema().field("scale");
    Field digits = struct.schema().field("value");
    Object unscaled = digits == null ? null : struct.get(digits);
    byte[] bytes = unscaled == null ? new byte[0] : Texts.bytes(unscaled);
    if (bytes.length > 0 && scale != null && struct.get(scale) instanceof Integer places) {
      return new BigDecimal(new BigInteger(bytes), places);
    }
    throw Misfit.of(
        struct, "lacks the scale or value of a VariableScaleDecimal. Mend the producer.");
  }

  private static Kind decimalKind(Schema schema) {
    int scale = parameter(schema, Decimal.SCALE_FIELD);
    boolean fits = scale <= 9 && parameter(schema, DECIMAL_PRECISION) - scale <= 29;
    return fits ? Kind.NUMERIC : Kind.BIGNUMERIC;
  }

  private static int parameter(Schema schema, String name) {
    String text = schema.parameters() == null ? null : schema.parameters().get(name);
    return text != null && text.matches("-?[0-9]{1,9}") ? Integer.parseInt(text) : 0;
  }
}
