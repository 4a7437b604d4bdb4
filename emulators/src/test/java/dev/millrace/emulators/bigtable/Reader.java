package dev.millrace.emulators.bigtable;

import static org.assertj.core.api.Assertions.assertThat;

import com.google.api.gax.rpc.ServerStream;
import com.google.cloud.bigtable.data.v2.models.ChangeStreamMutation;
import com.google.cloud.bigtable.data.v2.models.ChangeStreamRecord;
import com.google.cloud.bigtable.data.v2.models.CloseStream;
import com.google.cloud.bigtable.data.v2.models.Heartbeat;
import java.util.ArrayList;
import java.util.Iterator;
import java.util.List;

/** Steps through a change stream as Google's client decodes it. */
final class Reader implements AutoCloseable {
  private final ServerStream<ChangeStreamRecord> stream;
  private final Iterator<ChangeStreamRecord> records;

  Reader(ServerStream<ChangeStreamRecord> stream) {
    this.stream = stream;
    records = stream.iterator();
  }

  /** Fails with the whole record if it is of another kind. */
  static <T> T as(Class<T> kind, ChangeStreamRecord record) {
    assertThat(record).isInstanceOf(kind);
    return kind.cast(record);
  }

  ChangeStreamRecord next() {
    return records.next();
  }

  boolean hasNext() {
    return records.hasNext();
  }

  ChangeStreamRecord nextButHeartbeats() {
    ChangeStreamRecord record = next();
    while (record instanceof Heartbeat) {
      record = next();
    }
    return record;
  }

  ChangeStreamMutation change() {
    return as(ChangeStreamMutation.class, nextButHeartbeats());
  }

  CloseStream closing() {
    return as(CloseStream.class, nextButHeartbeats());
  }

  Heartbeat heartbeat() {
    return as(Heartbeat.class, next());
  }

  /** The rows changed up to the next heartbeat, which the emulator sends once caught up. */
  List<String> backlog() {
    List<String> rows = new ArrayList<>();
    for (ChangeStreamRecord record = next(); !(record instanceof Heartbeat); record = next()) {
      rows.add(((ChangeStreamMutation) record).getRowKey().toStringUtf8());
    }
    return rows;
  }

  @Override
  public void close() {
    stream.cancel();
  }
}
