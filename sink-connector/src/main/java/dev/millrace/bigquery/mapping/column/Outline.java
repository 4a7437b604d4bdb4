package dev.millrace.bigquery.mapping.column;

import dev.millrace.bigquery.mapping.value.Datum;
import dev.millrace.bigquery.mapping.value.JsonNumber;
import dev.millrace.bigquery.mapping.value.Logical;
import dev.millrace.bigquery.mapping.value.Misfit;
import dev.millrace.bigquery.mapping.value.Numbers;
import dev.millrace.bigquery.schema.Kind;
import dev.millrace.bigquery.schema.Recursion;
import dev.millrace.bigquery.schema.SqlType;
import java.math.BigDecimal;
import java.math.BigInteger;
import java.nio.ByteBuffer;
import java.time.Instant;
import java.time.LocalDate;
import java.time.LocalDateTime;
import java.time.LocalTime;
import java.time.OffsetDateTime;
import java.util.Collection;
import java.util.Collections;
import java.util.Date;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.apache.kafka.connect.data.Schema;
import org.apache.kafka.connect.data.Struct;
import org.jspecify.annotations.Nullable;

/** The type that values share on their face, without a look inside objects and arrays. */
final class Outline {
  static final SqlType JSON = SqlType.of(Kind.JSON);
  private static final Set<SqlType> NUMBERS =
      Set.of(SqlType.of(Kind.INT64), SqlType.of(Kind.FLOAT64));

  /** Stand for any object and any array, until what is inside them has been looked at. */
  static final SqlType OBJECT = new SqlType.Unwritable("STRUCT", "");

  static final SqlType LIST = new SqlType.Unwritable("ARRAY", "");

  private Outline() {}

  /** Null if no value tells anything. Throws {@link Misfit} if they share no type. */
  static @Nullable SqlType of(List<Datum> data) {
    Set<Schema> seen = Collections.newSetFromMap(new IdentityHashMap<>(2));
    SqlType outline = null;
    for (Datum datum : data) {
      Schema schema = schemaOf(datum);
      if (schema == null) {
        outline = union(outline, fromValue(datum.value()));
      } else if (seen.add(schema)) {
        outline = union(outline, fromSchema(schema));
      }
    }
    return outline;
  }

  private static SqlType fromSchema(Schema schema) {
    Kind logical = Logical.kind(schema);
    if (logical != null) {
      return SqlType.of(logical);
    }
    return switch (schema.type()) {
      case INT8, INT16, INT32, INT64 -> SqlType.of(Kind.INT64);
      case FLOAT32, FLOAT64 -> SqlType.of(Kind.FLOAT64);
      case BOOLEAN -> SqlType.of(Kind.BOOL);
      case STRING -> SqlType.of(Kind.STRING);
      case BYTES -> SqlType.of(Kind.BYTES);
      case ARRAY, MAP -> LIST;
      case STRUCT -> Recursion.containsItself(schema) ? JSON : OBJECT;
    };
  }

  private static @Nullable SqlType fromValue(@Nullable Object value) {
    if (value instanceof Map || value instanceof Datum.Members) {
      return OBJECT;
    }
    if (value instanceof Collection) {
      return LIST;
    }
    return value == null ? null : SqlType.of(kindOf(value));
  }

  private static Kind kindOf(Object value) {
    if (Numbers.isWhole(value) || value instanceof BigInteger) {
      return Kind.INT64;
    } else if (value instanceof BigDecimal) {
      return Kind.BIGNUMERIC;
    } else if (value instanceof Number || value instanceof JsonNumber) {
      return Kind.FLOAT64;
    } else if (value instanceof Boolean) {
      return Kind.BOOL;
    } else if (value instanceof byte[] || value instanceof ByteBuffer) {
      return Kind.BYTES;
    } else if (value instanceof Date
        || value instanceof Instant
        || value instanceof OffsetDateTime) {
      return Kind.TIMESTAMP;
    } else if (value instanceof LocalDateTime) {
      return Kind.DATETIME;
    } else if (value instanceof LocalDate) {
      return Kind.DATE;
    }
    return value instanceof LocalTime ? Kind.TIME : Kind.STRING;
  }

  /** The one type for two elements of an array. */
  private static @Nullable SqlType union(@Nullable SqlType a, @Nullable SqlType b) {
    if (a == null || b == null || a.equals(b)) {
      return a == null ? b : a;
    }
    if (NUMBERS.contains(a) && NUMBERS.contains(b)) {
      return SqlType.of(Kind.FLOAT64);
    }
    throw Misfit.because(
        "An array mixes %s and %s, so its type cannot be inferred. Declare one, such as JSON."
            .formatted(a, b));
  }

  /** A field's own schema comes first: in a cycle, a struct's may be a copy of it. */
  private static @Nullable Schema schemaOf(Datum datum) {
    return datum.schema() == null && datum.value() instanceof Struct struct
        ? struct.schema()
        : datum.schema();
  }
}
