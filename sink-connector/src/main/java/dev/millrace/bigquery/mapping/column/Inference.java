package dev.millrace.bigquery.mapping.column;

import dev.millrace.bigquery.mapping.value.Datum;
import dev.millrace.bigquery.mapping.value.Misfit;
import dev.millrace.bigquery.mapping.value.Scope;
import dev.millrace.bigquery.mapping.value.Selection;
import dev.millrace.bigquery.schema.Column;
import dev.millrace.bigquery.schema.Columns;
import dev.millrace.bigquery.schema.Names;
import dev.millrace.bigquery.schema.SqlType;
import dev.millrace.bigquery.schema.TableSchema;
import java.util.ArrayList;
import java.util.Collection;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.apache.kafka.connect.data.Schema;
import org.jspecify.annotations.Nullable;

/**
 * Finds the type that a value needs. What exists is only ever extended, so the same walk types a
 * new column and adds fields to an old one. One instance serves one walk.
 */
public final class Inference {
  private int depth;

  /** Null if nothing exists and the value tells nothing, as a null or an empty array. */
  @Nullable SqlType grow(@Nullable SqlType existing, Datum datum, Scope scope) {
    return grow(existing, List.of(datum), scope);
  }

  /**
   * Takes together all the values that one column gets from the elements of an array, so that the
   * cost is their number and not that times the width of the table.
   */
  private @Nullable SqlType grow(@Nullable SqlType existing, List<Datum> data, Scope scope) {
    if (existing instanceof SqlType.StructOf struct) {
      return struct(struct.fields(), data, scope);
    }
    if (existing instanceof SqlType.ArrayOf array) {
      return array(array.element(), data, scope);
    }
    if (existing != null) {
      return existing;
    }
    SqlType outline = Outline.of(data);
    if (Outline.OBJECT.equals(outline)) {
      return struct(List.of(), data, scope);
    }
    return Outline.LIST.equals(outline) ? array(null, data, scope) : outline;
  }

  /** Adds or extends one column, if the value needs it. */
  public void growColumn(Columns columns, String name, Datum datum, Scope scope) {
    growColumn(columns, name, List.of(datum), scope);
  }

  private void growColumn(Columns columns, String name, List<Datum> data, Scope scope) {
    try {
      int at = columns.position(name);
      put(columns, name, grow(at < 0 ? null : columns.get(at).type(), data, scope));
    } catch (Misfit e) {
      throw e.in(name);
    }
  }

  /** Extends a type by what a record's declared type has, under the scope's names. */
  static @Nullable SqlType declare(@Nullable SqlType existing, SqlType declared, Scope scope) {
    if (declared instanceof SqlType.StructOf struct
        && (existing == null || existing instanceof SqlType.StructOf)) {
      Columns columns =
          new Columns(existing instanceof SqlType.StructOf old ? old.fields() : List.of());
      for (Column field : struct.fields()) {
        Selection.Target target = scope.select(field.name(), columns);
        if (target != null) {
          declareColumn(columns, target.column(), field, target.scope());
        }
      }
      return columns.isEmpty() ? null : new SqlType.StructOf(columns);
    }
    if (declared instanceof SqlType.ArrayOf array
        && (existing == null || existing instanceof SqlType.ArrayOf)) {
      SqlType known = existing instanceof SqlType.ArrayOf old ? old.element() : null;
      SqlType element = declare(known, array.element(), scope);
      return element == null ? null : new SqlType.ArrayOf(element);
    }
    return existing == null ? declared : existing;
  }

  public static void declareColumn(Columns columns, String name, Column declared, Scope scope) {
    int at = columns.position(name);
    SqlType type = declare(at < 0 ? null : columns.get(at).type(), declared.type(), scope);
    put(columns, name, type);
    if (at < 0 && type != null) {
      columns.put(Column.of(name, type, declared.required(), null));
    }
  }

  public static Misfit tooManyColumns() {
    return Misfit.because(
        "The table would pass BigQuery's limit of %d columns. Use a JSON column for objects whose keys vary."
            .formatted(TableSchema.MAX_COLUMNS));
  }

  public static Misfit tooDeep() {
    return Misfit.because(
        "Objects are nested deeper than BigQuery's %d levels. Use a JSON column for them."
            .formatted(TableSchema.MAX_DEPTH));
  }

  private @Nullable SqlType struct(List<Column> existing, List<Datum> objects, Scope scope) {
    if (++depth > TableSchema.MAX_DEPTH) {
      throw tooDeep();
    }
    Map<String, List<Datum>> byField = new LinkedHashMap<>();
    for (Datum object : objects) {
      object
          .members()
          .forEach((name, item) -> byField.computeIfAbsent(name, k -> new ArrayList<>()).add(item));
    }
    Columns columns = new Columns(existing);
    byField.forEach(
        (name, values) -> {
          Selection.Target target = scope.select(name, columns);
          if (target != null) {
            growColumn(columns, target.column(), values, target.scope());
          }
        });
    depth--;
    return columns.isEmpty() ? null : new SqlType.StructOf(columns);
  }

  private @Nullable SqlType array(@Nullable SqlType existing, List<Datum> arrays, Scope scope) {
    List<Datum> items = new ArrayList<>();
    arrays.forEach(array -> items.addAll(items(existing, array, scope)));
    if (existing == null && items.stream().anyMatch(Inference::isArray)) {
      return Outline.JSON;
    }
    SqlType element = grow(existing, items, scope);
    return element == null ? null : new SqlType.ArrayOf(element);
  }

  /** The elements, after one with no value that stands for their schema. */
  private static List<Datum> items(@Nullable SqlType existing, Datum datum, Scope scope) {
    Schema schema = datum.schema();
    List<Datum> items = new ArrayList<>();
    if (datum.value() instanceof Map || Datum.keySchema(schema) != null) {
      if (existing == null || ArrayEncoder.isEntry(existing)) {
        items.add(ArrayEncoder.entry(null, null, schema));
        if (datum.value() instanceof Map<?, ?> map) {
          items.addAll(ArrayEncoder.entries(map, schema, scope));
        }
      }
    } else {
      items.add(new Datum(null, Datum.itemSchema(schema)));
      if (datum.value() instanceof Collection<?> list) {
        list.forEach(item -> items.add(new Datum(item, Datum.itemSchema(schema))));
      }
    }
    return items;
  }

  private static void put(Columns columns, String name, @Nullable SqlType type) {
    if (type == null) {
      return;
    }
    int at = columns.position(name);
    if (at >= 0) {
      columns.put(columns.get(at).withType(type));
      return;
    }
    Optional<String> problem = Names.columnProblem(name);
    if (problem.isPresent()) {
      throw Misfit.because(
          "A field's name %s. Rename it, or use a JSON column for its parent."
              .formatted(problem.get()));
    }
    if (columns.size() == TableSchema.MAX_COLUMNS) {
      throw tooManyColumns();
    }
    columns.put(Column.of(name, type));
  }

  private static boolean isArray(Datum item) {
    Schema schema = item.schema();
    return item.value() instanceof Collection || Datum.itemSchema(schema) != null;
  }
}
