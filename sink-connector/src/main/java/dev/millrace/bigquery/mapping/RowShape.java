package dev.millrace.bigquery.mapping;

import dev.millrace.bigquery.config.FieldConfig;
import dev.millrace.bigquery.mapping.column.Inference;
import dev.millrace.bigquery.mapping.expression.Expression;
import dev.millrace.bigquery.mapping.expression.Inputs;
import dev.millrace.bigquery.mapping.value.Datum;
import dev.millrace.bigquery.mapping.value.Misfit;
import dev.millrace.bigquery.mapping.value.Scope;
import dev.millrace.bigquery.mapping.value.Selection;
import dev.millrace.bigquery.schema.Column;
import dev.millrace.bigquery.schema.Columns;
import dev.millrace.bigquery.schema.SqlType;
import dev.millrace.bigquery.schema.TableSchema;
import java.util.List;
import java.util.Map;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * The columns that a table needs: those it has, then the missing ones in the order of {@code
 * fields}. A new column's type comes from its own setting, else the declared schema, else the
 * record.
 */
final class RowShape {
  private final Mapping mapping;
  private final @Nullable Inputs inputs;
  private final Columns columns;
  private final List<Column> declaredFields;
  private final Map<String, Datum> rootFields;
  private final Inference inference = new Inference();

  private RowShape(Mapping mapping, TableSchema existing, @Nullable Inputs inputs) {
    this.mapping = mapping;
    this.inputs = inputs;
    this.columns = new Columns(existing.columns());
    this.declaredFields =
        mapping.root().type(mapping.declarations()) instanceof SqlType.StructOf struct
            ? struct.fields()
            : List.of();
    this.rootFields =
        inputs != null && mapping.readsRoot()
            ? mapping.root().evaluate(inputs).members()
            : Map.of();
  }

  /** With no inputs, only what the settings declare. Throws {@link Misfit}. */
  static TableSchema of(Mapping mapping, TableSchema existing, @Nullable Inputs inputs) {
    RowShape shape = new RowShape(mapping, existing, inputs);
    for (FieldConfig field : mapping.config().fields()) {
      OutputField listed = mapping.listed(field.name());
      if (listed == null) {
        shape.addRootFields(column -> mapping.listed(column) == null);
      } else {
        shape.addListed(listed);
      }
    }
    TableSchema schema = new TableSchema(shape.columns, existing.primaryKey());
    if (schema.size() > TableSchema.MAX_COLUMNS) {
      throw Inference.tooManyColumns();
    }
    if (schema.depth() > TableSchema.MAX_DEPTH) {
      throw Inference.tooDeep();
    }
    return schema;
  }

  private void addListed(OutputField field) {
    int before = columns.size();
    Scope scope = mapping.listedScope();
    if (field.declared() != null) {

      Inference.declareColumn(columns, field.name(), field.declared(), Scope.VERBATIM);
    }
    Expression expression = field.expression();
    if (expression == null) {
      addRootFields(field.name()::equals);
    } else {
      SqlType type = expression.type(mapping.declarations());
      if (type != null) {
        Inference.declareColumn(columns, field.name(), Column.of(field.name(), type), scope);
      }
      if (inputs != null) {
        inference.growColumn(columns, field.name(), field.evaluate(inputs), scope);
      }
    }
    if (columns.size() > before) {
      Column added = columns.get(before);
      String description = field.config().description().orElse(null);
      columns.put(Column.of(added.name(), added.type(), added.required(), description));
    }
  }

  private void addRootFields(Predicate<String> wanted) {
    for (Column field : declaredFields) {
      Selection.Target target = mapping.select(field.name(), columns);
      if (target != null && wanted.test(target.column())) {
        Inference.declareColumn(columns, target.column(), field, target.scope());
      }
    }
    rootFields.forEach(
        (name, datum) -> {
          Selection.Target target = mapping.select(name, columns);
          if (target != null && wanted.test(target.column())) {
            inference.growColumn(columns, target.column(), datum, target.scope());
          }
        });
  }
}
