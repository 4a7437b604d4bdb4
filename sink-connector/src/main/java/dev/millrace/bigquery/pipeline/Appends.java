package dev.millrace.bigquery.pipeline;

import com.google.common.collect.Lists;
import com.google.protobuf.ByteString;
import dev.millrace.bigquery.commit.DirectStreams;
import dev.millrace.bigquery.commit.RefusalRuns;
import dev.millrace.bigquery.commit.Requests;
import dev.millrace.bigquery.commit.RowLayout;
import dev.millrace.bigquery.commit.RowsOutdated;
import dev.millrace.bigquery.commit.TableId;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.SortedMap;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.function.BiConsumer;
import java.util.function.Consumer;
import org.apache.kafka.connect.sink.SinkRecord;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * The requests to the default streams that are under way. One thread sends them and another awaits
 * their answers, which the task thread collects in order.
 */
final class Appends<T extends Appends.Row> {
  private static final Logger LOG = LoggerFactory.getLogger(Appends.class);

  private final TaskParts task;
  private final DirectStreams streams;
  private final RefusalRuns runs;
  private final Executor sendingThread;
  private final Executor answerThread;
  private final Deque<Request<T>> underWay = new ArrayDeque<>();

  /** A row as protobuf, and the record that it was made of. */
  interface Row {
    SinkRecord record();

    ByteString bytes();
  }

  private record Request<T>(
      List<T> rows, CompletableFuture<Optional<Map<Integer, byte[]>>> answer) {}

  Appends(TaskParts task, DirectStreams streams) {
    this.task = task;
    this.streams = streams;
    this.runs = new RefusalRuns(task.failures());
    this.sendingThread = task.background().thread("send");
    this.answerThread = task.background().thread("answers");
  }

  int underWay() {
    return underWay.size();
  }

  /** Sends the rows in as few requests as their size allows. */
  void send(RowLayout layout, List<T> rows) {
    for (List<T> part : Requests.split(rows, row -> row.bytes().size())) {
      Request<T> request = new Request<>(part, new CompletableFuture<>());
      underWay.add(request);
      sendingThread.execute(
          () -> {
            DirectStreams.Sent sent = streams.send(layout, Lists.transform(part, Row::bytes));
            answerThread.execute(() -> request.answer().complete(await(layout, part, sent)));
          });
    }
  }

  /** Returns when every request has its answer, or at a time of {@link System#nanoTime}. */
  void waitUntil(long deadline) {
    if (!underWay.isEmpty()) {
      Background.waitUntil(deadline, underWay.getLast().answer());
    }
  }

  /**
   * Hands over the rows of each request that has been answered: to {@code written} with the refused
   * rows' entries by index, or to {@code outdated} if their records must be mapped again.
   */
  void collect(BiConsumer<List<T>, Map<Integer, byte[]>> written, Consumer<List<T>> outdated) {
    while (!underWay.isEmpty() && underWay.getFirst().answer().isDone()) {
      Request<T> request = underWay.remove();
      request
          .answer()
          .join()
          .ifPresentOrElse(
              refused -> written.accept(request.rows(), refused),
              () -> outdated.accept(request.rows()));
    }
  }

  void closeIdleConnections() {
    sendingThread.execute(streams::closeIdle);
  }

  private Optional<Map<Integer, byte[]>> await(
      RowLayout layout, List<T> rows, DirectStreams.Sent sent) {
    TableId table = layout.table().id();
    try {
      SortedMap<Integer, String> refused = sent.await();
      task.counts().landed().add(rows.size() - refused.size());
      runs.note(table, rows.size(), refused);
      Map<Integer, byte[]> lines = new HashMap<>();
      refused.forEach(
          (i, reason) -> lines.put(i, task.failures().entry(table, rows.get(i).record(), reason)));
      return Optional.of(lines);
    } catch (RowsOutdated e) {
      LOG.warn("Mapping {} record(s) again: {}", rows.size(), e.getMessage());
      return Optional.empty();
    }
  }
}
