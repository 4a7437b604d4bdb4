/**
 * Fits values to columns: encoders write to those that exist, and {@code Inference} finds the types
 * of those that do not.
 */
@NullMarked
package dev.millrace.bigquery.mapping.column;

import org.jspecify.annotations.NullMarked;
