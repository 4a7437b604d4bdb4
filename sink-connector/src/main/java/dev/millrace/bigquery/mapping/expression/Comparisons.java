package dev.millrace.bigquery.mapping.expression;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.millrace.bigquery.mapping.value.Datum;
import dev.millrace.bigquery.mapping.value.Logical;
import dev.millrace.bigquery.mapping.value.Misfit;
import dev.millrace.bigquery.schema.Kind;
import dev.millrace.bigquery.schema.SqlType;
import java.time.Duration;
import java.time.Instant;
import java.time.LocalTime;
import java.util.Arrays;
import java.util.EnumSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.function.IntPredicate;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** Equality, order and membership. Numbers of any two kinds compare by their exact values. */
final class Comparisons {
  private static final SqlType BOOL = SqlType.of(Kind.BOOL);

  private Comparisons() {}

  /** Unlike order, equality is never NULL: a missing value equals null and nothing else. */
  static Term equality(Call call, boolean wanted) {
    if (!areComparable(call.arg(0).family(), call.arg(1).family())) {
      call.mismatch();
    }
    return Term.computed(BOOL, e -> equal(call.arg(0).run(e), call.arg(1).run(e), e) == wanted);
  }

  static Term order(Call call, IntPredicate holds) {
    Family left = call.arg(0).family();
    if (!left.mayBe(call.arg(1).family()) || left == Family.LIST || left == Family.MAP) {
      call.mismatch();
    }
    return call.strict(
        BOOL, (in, e) -> !isNaN(in[0]) && !isNaN(in[1]) && holds.test(compare(in[0], in[1])));
  }

  static Term membership(Call call) {
    call.expect(1, Family.LIST, Family.MAP);
    if (call.arg(1).type() instanceof SqlType.ArrayOf array
        && !areComparable(call.arg(0).family(), Family.of(array.element()))) {
      call.mismatch();
    }
    return Term.computed(
        BOOL,
        e -> {
          Datum wanted = call.arg(0).run(e);
          List<Datum> items = Operands.items(call.arg(1).run(e));
          return items != null && items.stream().anyMatch(item -> equal(wanted, item, e));
        });
  }

  /** {@code math.greatest} for a {@code sign} of 1 and {@code math.least} for -1. */
  static Term extreme(Call call, int sign) {
    call.arity(1, Integer.MAX_VALUE, call.name() + "(a, b, ...) or " + call.name() + "(list)");
    SqlType type = call.commonType(0);
    boolean ofList = call.args().size() == 1;
    return Term.computed(
            type instanceof SqlType.ArrayOf array ? array.element() : type,
            e -> {
              List<Datum> items = call.args().stream().map(arg -> arg.run(e)).toList();
              if (ofList && items.get(0).value() instanceof List) {
                items = Objects.requireNonNull(Operands.items(items.get(0)));
              }
              Object best = null;
              for (Datum item : items) {
                e.spend(1);
                Object value = Operands.of(item);
                if (value == null) {
                  return null;
                }
                best = best == null || sign * compare(value, best) > 0 ? value : best;
              }
              return best;
            })
        .conformed();
  }

  private static boolean areComparable(Family a, Family b) {
    return a.mayBe(b) || EnumSet.of(a, b).equals(EnumSet.of(Family.STRING, Family.BYTES));
  }

  private static boolean equal(Datum left, Datum right, Evaluation evaluation) {
    Object a = Operands.of(left);
    Object b = Operands.of(right);
    evaluation.spend(1);
    if (a == null || b == null) {
      return a == null && b == null;
    }
    evaluation.spendOn(a);
    if (a instanceof List && b instanceof List) {
      List<Datum> x = Objects.requireNonNull(Operands.items(left));
      List<Datum> y = Objects.requireNonNull(Operands.items(right));
      return x.size() == y.size()
          && IntStream.range(0, x.size()).allMatch(i -> equal(x.get(i), y.get(i), evaluation));
    } else if (Operands.isObject(a) && Operands.isObject(b)) {
      Map<String, Datum> x = new Datum(a, left.schema()).members();
      Map<String, Datum> y = new Datum(b, right.schema()).members();
      evaluation.spend((long) x.size() + y.size());
      return x.keySet().equals(y.keySet())
          && x.entrySet().stream()
              .allMatch(
                  m -> equal(m.getValue(), y.getOrDefault(m.getKey(), Datum.NULL), evaluation));
    } else if (a instanceof byte[] bytes && b instanceof String text) {
      // Whether a key or a header is text or bytes is only the converter's choice.
      return Arrays.equals(bytes, text.getBytes(UTF_8));
    } else if (a instanceof String && b instanceof byte[]) {
      return equal(right, left, evaluation);
    } else if (isTextBesideTime(a, b) || isTextBesideTime(b, a)) {
      // Answering false would let a filter drop every record with no word said.
      return compare(a, b) == 0;
    }
    Integer order = tryCompare(a, b);
    return order == null ? a.equals(b) : (order == 0 && !isNaN(a));
  }

  /** The texts that stand for infinite times are times, and equal no other. */
  private static boolean isTextBesideTime(Object a, Object b) {
    return a instanceof String text
        && !text.equals(Logical.INFINITY)
        && !text.equals(Logical.MINUS_INFINITY)
        && (Operands.instant(b) != null || b instanceof LocalTime || b instanceof Duration);
  }

  private static int compare(Object a, Object b) {
    Integer order = tryCompare(a, b);
    if (order == null) {
      throw Misfit.of(
          a,
          ("cannot be compared, as %s, with %s. Convert with int(), decimal(), timestamp(),"
                  + " parse_time() or duration().")
              .formatted(Operands.typeName(a), Operands.typeName(b)));
    }
    return order;
  }

  private static @Nullable Integer tryCompare(Object a, Object b) {
    if (a instanceof Long x && b instanceof Long y) {
      return x.compareTo(y);
    } else if (a instanceof String x && b instanceof String y) {
      return x.compareTo(y);
    } else if (Operands.isNumber(a) && Operands.isNumber(b)) {
      return Arithmetic.isFinite(a) && Arithmetic.isFinite(b)
          ? Decimals.of(a).compareTo(Decimals.of(b))
          : Double.compare(unlessFinite(a), unlessFinite(b));
    } else if (a instanceof Boolean x && b instanceof Boolean y) {
      return x.compareTo(y);
    } else if (a instanceof byte[] x && b instanceof byte[] y) {
      return Arrays.compareUnsigned(x, y);
    } else if (a instanceof Duration x && b instanceof Duration y) {
      return x.compareTo(y);
    } else if (a instanceof LocalTime x && b instanceof LocalTime y) {
      return x.compareTo(y);
    }
    Instant x = Operands.instant(a);
    Instant y = Operands.instant(b);
    return x == null || y == null ? null : Integer.valueOf(x.compareTo(y));
  }

  /** Beside an infinity, every finite number is as good as zero. */
  private static double unlessFinite(Object number) {
    return Arithmetic.isFinite(number) ? 0 : (Double) number;
  }

  private static boolean isNaN(Object value) {
    return value instanceof Double number && number.isNaN();
  }
}
