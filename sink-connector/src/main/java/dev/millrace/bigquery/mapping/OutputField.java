package dev.millrace.bigquery.mapping;

import dev.millrace.bigquery.config.FieldConfig;
import dev.millrace.bigquery.mapping.expression.Expression;
import dev.millrace.bigquery.mapping.expression.Expressions;
import dev.millrace.bigquery.mapping.expression.Inputs;
import dev.millrace.bigquery.mapping.expression.Variable;
import dev.millrace.bigquery.mapping.value.Datum;
import dev.millrace.bigquery.mapping.value.Misfit;
import dev.millrace.bigquery.schema.Column;
import dev.millrace.bigquery.schema.TypeSyntax;
import dev.millrace.common.BadSetting;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * A column that {@code fields} names.
 *
 * @param expression null if the value is the root's field of this name
 * @param declared null if the settings give no type
 */
record OutputField(FieldConfig config, @Nullable Expression expression, @Nullable Column declared) {

  /** Throws {@link BadSetting}. */
  static OutputField compile(FieldConfig config, Expressions expressions) {
    return new OutputField(
        config,
        config
            .expression()
            .map(text -> expressions.compile(config.expressionKey(), text))
            .orElse(null),
        config
            .type()
            .map(text -> TypeSyntax.column(config.typeKey(), config.name(), text))
            .orElse(null));
  }

  String name() {
    return config.name();
  }

  /** Whether it has an expression that a tombstone can answer. */
  boolean needsNoValue() {
    return expression != null && !expression.reads(Variable.VALUE);
  }

  /** The expression's value; only for a field that has one. */
  Datum evaluate(Inputs inputs) {
    try {
      return Objects.requireNonNull(expression).evaluate(inputs);
    } catch (Misfit e) {
      throw e.in(name());
    }
  }
}
