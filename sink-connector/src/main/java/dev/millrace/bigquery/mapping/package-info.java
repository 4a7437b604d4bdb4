/**
 * A record becomes a checked row, or says which table or columns it needs first. The table's schema
 * drives conversion. Pure logic, no I/O.
 *
 * <p>{@code RecordMapper} compiles the settings into a {@code Mapping}, and binds that to each
 * table as a {@code TablePlan}, which in upsert mode has a {@code ChangePlan}. {@code
 * MappingValidation} checks the same settings before any record flows. The sub-packages serve this
 * package alone.
 */
@NullMarked
package dev.millrace.bigquery.mapping;

import org.jspecify.annotations.NullMarked;
