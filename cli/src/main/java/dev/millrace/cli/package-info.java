/**
 * What every command shares: the readers of the files that it is given, and how a command reports
 * failure and exits.
 */
@NullMarked
package dev.millrace.cli;

import org.jspecify.annotations.NullMarked;
