/** The BigQuery emulator, and its REST methods for datasets, tables, load jobs and table data. */
@NullMarked
package dev.millrace.emulators.bigquery;

import org.jspecify.annotations.NullMarked;
