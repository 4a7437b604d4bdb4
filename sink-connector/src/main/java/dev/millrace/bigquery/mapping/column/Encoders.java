package dev.millrace.bigquery.mapping.column;

import dev.millrace.bigquery.config.MappingConfig;
import dev.millrace.bigquery.mapping.value.Misfit;
import dev.millrace.bigquery.mapping.value.Scope;
import dev.millrace.bigquery.schema.Column;
import dev.millrace.bigquery.schema.SqlType;
import java.math.RoundingMode;

/** Makes the encoder for a column of one table. */
public record Encoders(MappingConfig.UnknownFields unknownFields) {
  ValueEncoder of(Column column, Scope scope) {
    if (column.generated()) {
      return refusing("BigQuery generates this column. Leave the field out with field.exclude.");
    }
    return of(
        column.type(),
        column.roundsHalfEven() ? RoundingMode.HALF_EVEN : RoundingMode.HALF_UP,
        scope);
  }

  private ValueEncoder of(SqlType type, RoundingMode rounding, Scope scope) {
    if (type instanceof SqlType.Scalar scalar) {
      return new ScalarEncoder(scalar, rounding, scope);
    } else if (type instanceof SqlType.StructOf struct) {
      return new StructEncoder(struct.fields(), scope, this);
    } else if (type instanceof SqlType.ArrayOf array) {
      return new ArrayEncoder(array.element(), of(array.element(), rounding, scope), scope);
    }
    return refusing(
        "The sink does not write this type. Leave the field out with field.exclude, or map it to"
            + " a column of another type.");
  }

  private static ValueEncoder refusing(String problem) {
    return (value, schema, out) -> {
      throw Misfit.because(problem);
    };
  }
}
