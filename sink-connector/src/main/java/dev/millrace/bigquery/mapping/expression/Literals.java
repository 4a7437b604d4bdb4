package dev.millrace.bigquery.mapping.expression;

import dev.cel.common.ast.CelConstant;
import dev.millrace.bigquery.mapping.value.Datum;
import dev.millrace.bigquery.mapping.value.Misfit;
import dev.millrace.bigquery.schema.Column;
import dev.millrace.bigquery.schema.Kind;
import dev.millrace.bigquery.schema.SqlType;
import java.math.BigDecimal;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** Constants, lists and maps. What they build is schemaless Connect data. */
final class Literals {
  private Literals() {}

  static Term constant(CelConstant constant) {
    return switch (constant.getKind()) {
      case BOOLEAN_VALUE -> Term.constant(SqlType.of(Kind.BOOL), constant.booleanValue());
      case INT64_VALUE -> Term.constant(SqlType.of(Kind.INT64), constant.int64Value());
      case UINT64_VALUE ->
          constant.uint64Value().longValue() >= 0
              ? Term.constant(SqlType.of(Kind.INT64), constant.uint64Value().longValue())
              : Term.constant(
                  SqlType.of(Kind.NUMERIC),
                  new BigDecimal(constant.uint64Value().bigIntegerValue()));
      case DOUBLE_VALUE -> Term.constant(SqlType.of(Kind.FLOAT64), constant.doubleValue());
      case STRING_VALUE -> Term.constant(SqlType.of(Kind.STRING), constant.stringValue());
      case BYTES_VALUE ->
          Term.constant(SqlType.of(Kind.BYTES), constant.bytesValue().toByteArray());
      default -> Term.constant(Family.NOTHING, null);
    };
  }

  static Term list(List<Term> elements) {
    SqlType common = Family.NOTHING;
    for (Term element : elements) {
      common = Family.common(common, element.type());
    }
    return Term.computed(
        elements.isEmpty() ? Family.NOTHING : Family.arrayOf(common),
        evaluation -> {
          List<@Nullable Object> list = new ArrayList<>();
          elements.forEach(item -> list.add(Operands.detached(item.run(evaluation), evaluation)));
          return list;
        });
  }

  /** Extends a macro's result in place; copying it for each element would be quadratic. */
  @SuppressWarnings("unchecked") // Both sides come from list().
  static Term append(Term total, Term more) {
    return new Term(
        more.type(),
        evaluation -> {
          Datum list = total.run(evaluation);
          ((List<Object>) Objects.requireNonNull(list.value()))
              .addAll((List<Object>) Objects.requireNonNull(more.run(evaluation).value()));
          return list;
        });
  }

  static Term map(List<Term> keys, List<Term> values, Place place) {
    List<Object> names = keys.stream().map(Term::literal).filter(Objects::nonNull).toList();
    if (Set.copyOf(names).size() < names.size()) {
      throw place.refusal("The map has a key twice. Keep one.");
    }
    return Term.computed(
        structType(keys, values),
        evaluation -> {
          Map<String, @Nullable Object> map = new LinkedHashMap<>();
          for (int i = 0; i < keys.size(); i++) {
            String name = Datum.name(keys.get(i).operand(evaluation));
            if (map.containsKey(name)) {
              throw Misfit.of(name, "is a key twice in one map. Give each value its own key.");
            }
            map.put(name, Operands.detached(values.get(i).run(evaluation), evaluation));
          }
          return map;
        });
  }

  private static @Nullable SqlType structType(List<Term> keys, List<Term> values) {
    List<Column> fields = new ArrayList<>();
    for (int i = 0; i < keys.size(); i++) {
      SqlType type = Family.writable(values.get(i).type());
      if (type == null || !(keys.get(i).literal() instanceof String name)) {
        return null;
      }
      fields.add(Column.of(name, type));
    }
    return fields.isEmpty() ? null : new SqlType.StructOf(fields);
  }
}
