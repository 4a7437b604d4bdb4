package dev.millrace.bigtable.partition;

/**
 * What all tasks must agree on before they read.
 *
 * @param origin where a range that has no cursor starts
 * @param plan the hash of the plan at whose boundaries the cursors have been cut
 */
record Root(long origin, String plan) implements Stored {
  @Override
  public OffsetKey key() {
    return OffsetKey.ROOT;
  }
}
