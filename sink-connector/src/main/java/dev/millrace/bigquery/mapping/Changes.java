package dev.millrace.bigquery.mapping;

import dev.millrace.bigquery.config.UpsertConfig;
import dev.millrace.bigquery.encode.RowWriter;
import dev.millrace.bigquery.mapping.expression.Condition;
import dev.millrace.bigquery.mapping.expression.Expression;
import dev.millrace.bigquery.mapping.expression.Expressions;
import dev.millrace.bigquery.mapping.expression.Inputs;
import dev.millrace.bigquery.mapping.value.Datum;
import dev.millrace.bigquery.mapping.value.JsonNumber;
import dev.millrace.bigquery.mapping.value.Logical;
import dev.millrace.bigquery.mapping.value.Misfit;
import dev.millrace.bigquery.mapping.value.Numbers;
import dev.millrace.bigquery.mapping.value.Times;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** Says whether a record deletes its key, and where it stands among the changes to that key. */
final class Changes {
  private static final Pattern INTEGER = Pattern.compile("[+-]?+[0-9]++");

  private final @Nullable Condition delete;
  private final @Nullable Expression sequence;

  Changes(UpsertConfig config, Expressions expressions) {
    this.delete = expressions.condition(UpsertConfig.DELETE, config.deleteExpression());
    this.sequence =
        config
            .sequenceExpression()
            .map(text -> expressions.compile(UpsertConfig.SEQUENCE, text))
            .orElse(null);
  }

  /** Throws {@link Misfit}. */
  boolean isDelete(Inputs inputs) {
    return inputs.isTombstone() || (delete != null && delete.holds(inputs));
  }

  /** Throws {@link Misfit}. */
  void write(Inputs inputs, RowWriter out) {
    long offset = inputs.record().originalKafkaOffset();
    try {
      long order = sequence == null ? offset : order(sequence.evaluate(inputs), inputs);
      out.change(inputs.isDelete(), order, offset);
    } catch (Misfit e) {
      throw e.inSetting(UpsertConfig.SEQUENCE);
    }
  }

  private static long order(Datum datum, Inputs inputs) {
    if (datum.value() == null) {
      throw Misfit.because(
          inputs.isTombstone()
              ? "The result is NULL for a tombstone, so the delete cannot be ordered. Order by"
                  + " offset, timestamp or a header. If a delete record comes before each"
                  + " tombstone, as from Debezium, set filter to value != null."
              : "The result is NULL, so the change cannot be ordered. Correct the expression, or"
                  + " give a fallback with coalesce.");
    }
    Object value = Logical.resolve(datum.value(), datum.schema());
    boolean integer =
        value instanceof Number
            || value instanceof JsonNumber
            || (value instanceof String text && INTEGER.matcher(text).matches());
    try {
      return integer ? Numbers.int64(value) : Times.timestamp(value);
    } catch (Misfit e) {
      throw Misfit.of(
          value, "is neither a 64-bit integer nor a timestamp. Convert it, or order by offset.");
    }
  }
}
