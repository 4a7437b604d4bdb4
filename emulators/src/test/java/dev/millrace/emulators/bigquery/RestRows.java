package dev.millrace.emulators.bigquery;

import com.google.api.client.util.Data;
import com.google.api.services.bigquery.model.TableFieldSchema;
import com.google.api.services.bigquery.model.TableRow;
import com.google.api.services.bigquery.model.TableSchema;
import dev.millrace.emulators.bigquery.row.ColumnType;
import dev.millrace.emulators.bigquery.row.Scalars;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

/** Turns the REST API's rows of {@code f} and {@code v} into Java values. */
final class RestRows {
  private RestRows() {}

  static List<Map<String, Object>> of(TableSchema schema, List<TableRow> rows) {
    return rows == null
        ? List.of()
        : rows.stream().map(row -> cells(schema.getFields(), row.getF())).toList();
  }

  private static Map<String, Object> cells(List<TableFieldSchema> fields, List<?> cells) {
    Map<String, Object> row = new LinkedHashMap<>();
    for (int i = 0; i < fields.size(); i++) {
      TableFieldSchema field = fields.get(i);
      row.put(field.getName(), value(field, cells.get(i)));
    }
    return row;
  }

  private static Object value(TableFieldSchema field, Object cell) {
    Object value = ((Map<?, ?>) cell).get("v");
    if (value == null || Data.isNull(value)) {
      return null;
    }
    if (value instanceof List<?> elements) {
      return elements.stream().map(element -> value(field, element)).toList();
    }
    if (value instanceof Map<?, ?> nested) {
      return cells(field.getFields(), (List<?>) nested.get("f"));
    }
    ColumnType type = ColumnType.valueOf(field.getType());
    return type == ColumnType.TIMESTAMP
        ? Instant.EPOCH.plus(Long.parseLong((String) value), ChronoUnit.MICROS)
        : Scalars.value(type, (String) value);
  }
}
