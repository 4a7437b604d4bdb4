package dev.millrace.bigquery.mapping.expression;

import dev.millrace.bigquery.mapping.value.Misfit;

/** An expression that is to be true or false. NULL counts as false, as in SQL's WHERE. */
public record Condition(String key, Expression expression) {
  /** Throws {@link Misfit}. */
  public boolean holds(Inputs inputs) {
    try {
      Object result = expression.evaluate(inputs).value();
      if (result != null && !(result instanceof Boolean)) {
        throw Misfit.of(result, "is not true or false. Compare it with something.");
      }
      return result instanceof Boolean truth && truth;
    } catch (Misfit e) {
      throw e.inSetting(key);
    }
  }
}
