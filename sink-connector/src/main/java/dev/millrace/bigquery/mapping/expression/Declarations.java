package dev.millrace.bigquery.mapping.expression;

import dev.millrace.bigquery.config.MappingConfig;
import dev.millrace.bigquery.schema.Kind;
import dev.millrace.bigquery.schema.SqlType;
import dev.millrace.bigquery.schema.TypeSyntax;
import dev.millrace.common.BadSetting;
import org.jspecify.annotations.Nullable;

/** The types that are known before any record arrives. */
public record Declarations(@Nullable SqlType key, @Nullable SqlType value) {
  /** Throws {@link BadSetting}. */
  public static Declarations of(MappingConfig config) {
    return new Declarations(
        declared(MappingConfig.KEY_SCHEMA, config.key()),
        declared(MappingConfig.VALUE_SCHEMA, config.value()));
  }

  public @Nullable SqlType typeOf(Variable variable) {
    return switch (variable) {
      case KEY -> key;
      case VALUE -> value;
      case HEADERS -> null;
      case TOPIC -> SqlType.of(Kind.STRING);
      case PARTITION, OFFSET -> SqlType.of(Kind.INT64);
      case TIMESTAMP, INGEST_TIME -> SqlType.of(Kind.TIMESTAMP);
    };
  }

  private static @Nullable SqlType declared(String key, MappingConfig.Part part) {
    return part.schema().map(text -> TypeSyntax.typeOrFields(key, text)).orElse(null);
  }
}
