package dev.millrace.bigquery.commit;

import com.google.protobuf.ByteString;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.SortedMap;

/**
 * Writes a table's rows to a pending stream before they are staged, so that the files hold exactly
 * the rows that the stream took (rule 16).
 */
final class StreamFiller {
  private final Streams streams;
  private final RefusedRows refusedRows;
  private final RefusalRuns runs;

  /** The rows that the stream holds, and the entries for those that it refused. */
  record Filled(PendingStream stream, List<RowBlock> rows, List<RowBlock> entries) {}

  StreamFiller(Streams streams, RefusedRows refusedRows) {
    this.streams = streams;
    this.refusedRows = refusedRows;
    this.runs = new RefusalRuns(refusedRows);
  }

  /** Throws {@link RowsOutdated}. */
  Filled fill(RowLayout layout, List<RowBlock> blocks) {
    TableId table = layout.table().id();
    List<ByteString> messages = new ArrayList<>();
    blocks.forEach(block -> block.addMessagesTo(messages));
    Map<Integer, String> refused = new HashMap<>();
    try (Streams.Draft draft = streams.create(layout)) {
      int sent = 0;
      for (List<ByteString> request : Requests.split(messages, ByteString::size)) {
        SortedMap<Integer, String> answer = draft.append(request);
        runs.note(table, request.size(), answer);
        int first = sent;
        answer.forEach((index, message) -> refused.put(first + index, message));
        sent += request.size();
      }
      PendingStream stream = draft.finish();
      return refused.isEmpty()
          ? new Filled(stream, blocks, List.of())
          : without(refused, table, stream, blocks);
    }
  }

  private Filled without(
      Map<Integer, String> refused, TableId table, PendingStream stream, List<RowBlock> blocks) {
    List<StagedRow> kept = new ArrayList<>();
    List<StagedRow> entries = new ArrayList<>();
    for (RowBlock block : blocks) {
      for (StagedRow row : block.stagedRows()) {
        String message = refused.get(kept.size() + entries.size());
        if (message == null) {
          kept.add(row);
        } else {
          entries.add(row.asEntry(refusedRows.entry(table, row, message)));
        }
      }
    }
    return new Filled(stream, RowBuffer.blocksOf(kept), RowBuffer.blocksOf(entries));
  }
}
