package dev.millrace.bigquery.pipeline;

import dev.millrace.bigquery.commit.WaitingFile;

/**
 * What a task has in memory.
 *
 * @param bytes as they count against {@code buffer.max.bytes}
 * @param since when the oldest record that is still under way was received, in epoch milliseconds,
 *     or {@link WaitingFile#NEVER}
 */
record Held(long bytes, long since) {
  static final Held NOTHING = new Held(0, WaitingFile.NEVER);
}
