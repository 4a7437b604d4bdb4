/**
 * Compiles and runs the settings' expressions. A plain path is followed directly; anything else is
 * parsed by CEL and run as a tree of {@code Term}s.
 */
@NullMarked
package dev.millrace.bigquery.mapping.expression;

import org.jspecify.annotations.NullMarked;
