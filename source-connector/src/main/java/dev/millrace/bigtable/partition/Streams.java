package dev.millrace.bigtable.partition;

import com.google.protobuf.ByteString;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;

/** Keeps one stream open on each tablet of a task's range, through splits and merges. */
final class Streams<C> {
  private final Ports<C> ports;
  private final Succession succession;

  /** Pieces that wait for the rest of their tablet, by start key. */
  private final Map<ByteString, Waiting> waiting = new HashMap<>();

  /** With the waiting pieces, these cover the task's range. One stays until it has successors. */
  private final Set<Follower> followers = new HashSet<>();

  private long splits;
  private long merges;

  Streams(Ports<C> ports, Succession succession) {
    this.ports = ports;
    this.succession = succession;
  }

  void follow(Cursor cursor) {
    open(cursor.range(), List.of(cursor), List.of(cursor.position()));
  }

  Optional<Census> census() {
    int reading = 0;
    long oldest = Long.MAX_VALUE;
    for (Follower follower : followers) {
      reading += follower.ended ? 0 : 1;
      oldest = Math.min(oldest, follower.oldestWatermark());
    }
    for (Waiting piece : waiting.values()) {
      oldest = Math.min(oldest, piece.cursor.watermark());
    }
    int ranges = followers.size() + waiting.size();
    return ranges == 0
        ? Optional.empty()
        : Optional.of(new Census(reading, ranges - reading, oldest, splits, merges));
  }

  private void open(KeyRange range, List<Cursor> parts, List<Position> from) {
    Follower follower = new Follower(range, parts);
    followers.add(follower);
    ports.source().open(range, from, follower);
  }

  private void place(Cursor cursor, Piece piece) {
    Waiting mine = new Waiting(cursor, piece.token());
    waiting.put(cursor.range().start(), mine);
    List<Waiting> parts = tiling(piece.target());
    if (parts.isEmpty()) {
      ports.scheduler().after(ports.timing().retry(), () -> askAgain(mine));
      return;
    }
    parts.forEach(part -> waiting.remove(part.cursor.range().start()));
    open(
        piece.target(),
        parts.stream().map(part -> part.cursor).toList(),
        parts.stream().map(part -> part.token).toList());
  }

  /** A merge can be undone without the other parts ever hearing of it. */
  private void askAgain(Waiting piece) {
    if (waiting.remove(piece.cursor.range().start(), piece)) {
      follow(piece.cursor);
    }
  }

  /** The waiting pieces that cover exactly this range, or none. */
  private List<Waiting> tiling(KeyRange target) {
    List<Waiting> parts = new ArrayList<>();
    ByteString row = target.start();
    do {
      Waiting next = waiting.get(row);
      if (next == null || next.cursor.range().endsAfter(target)) {
        return List.of();
      }
      parts.add(next);
      row = next.cursor.range().end();
    } while (!row.equals(target.end()));
    return parts;
  }

  /** Compared by identity: an equal piece may wait again while an earlier timer is still set. */
  private static final class Waiting {
    private final Cursor cursor;
    private final Position token;

    Waiting(Cursor cursor, Position token) {
      this.cursor = cursor;
      this.token = token;
    }
  }

  /** Reads one cursor, or several joined. Those stay as they are until the first token. */
  private final class Follower implements ChangeSource.Listener<C> {
    private final KeyRange range;
    private List<Cursor> parts;
    private long heartbeatDue = Long.MIN_VALUE;
    private boolean ended;

    Follower(KeyRange range, List<Cursor> parts) {
      this.range = range;
      this.parts = parts;
    }

    @Override
    public void change(C change, String token, long watermark) {
      Cursor before = parts.get(0);
      Cursor after = advance(token, watermark);
      if (!ports.output().change(change, before, after)) {
        writeIfDue(after);
      }
    }

    @Override
    public void heartbeat(String token, long watermark) {
      writeIfDue(advance(token, watermark));
    }

    @Override
    public void closed(List<Piece> pieces) {
      ended = true;
      if (parts.size() > 1) {
        followers.remove(this);
        parts.forEach(Streams.this::follow);
        return;
      }
      succession.close(
          parts.get(0),
          pieces,
          cursors -> {
            followers.remove(this);
            splits += pieces.size() > 1 ? 1 : 0;
            for (int i = 0; i < pieces.size(); i++) {
              place(cursors.get(i), pieces.get(i));
            }
          });
    }

    @Override
    public void refused(ChangeSource.Refusal refusal) {
      ended = true;
      refusal.skipFrom(
          oldestWatermark(),
          time -> {
            followers.remove(this);
            parts.forEach(part -> follow(succession.skip(part, time)));
          });
    }

    /** For joined parts the new cursor takes the leftmost key, so storing it commits the merge. */
    private Cursor advance(String token, long watermark) {
      Cursor first = parts.get(0);
      Cursor next =
          new Cursor(
              range,
              new Position.Token(range, token),
              Math.max(watermark, oldestWatermark()),
              parts.size() > 1 ? first.range().end() : first.inner());
      merges += parts.size() > 1 ? 1 : 0;
      parts = List.of(next);
      return next;
    }

    private long oldestWatermark() {
      long oldest = Long.MAX_VALUE;
      for (int i = 0; i < parts.size(); i++) {
        oldest = Math.min(oldest, parts.get(i).watermark());
      }
      return oldest;
    }

    private void writeIfDue(Cursor cursor) {
      long now = ports.scheduler().millis();
      if (now >= heartbeatDue) {
        heartbeatDue = now + ports.timing().heartbeat();
        ports.output().write(cursor);
      }
    }
  }
}
