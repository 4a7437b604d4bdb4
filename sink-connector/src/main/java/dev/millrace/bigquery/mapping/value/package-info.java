/**
 * Reads a record's values: JSON parsed without loss, logical types, exact conversions, and which
 * fields are left out. What cannot be read is a {@code Misfit}.
 */
@NullMarked
package dev.millrace.bigquery.mapping.value;

import org.jspecify.annotations.NullMarked;
