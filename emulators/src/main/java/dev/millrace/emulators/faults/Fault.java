package dev.millrace.emulators.faults;

import java.util.concurrent.CountDownLatch;

/**
 * One way for a call to go wrong. "Before" and "after" refer to the call's effect. Over gRPC an
 * error has the code that its reason names, such as {@code ABORTED}, or else the one that
 * corresponds to its HTTP status, and a drop is UNAVAILABLE.
 */
public sealed interface Fault {
  /** The call has no effect and is answered with this error. */
  static Fault failBefore(int httpStatus, String reason) {
    return new Failure(httpStatus, reason, false, false);
  }

  /** The call takes effect and is answered with this error all the same. */
  static Fault failAfter(int httpStatus, String reason) {
    return new Failure(httpStatus, reason, true, false);
  }

  /** As {@link #failAfter}, but on a streaming call the error ends the call. */
  static Fault closeAfter(int httpStatus, String reason) {
    return new Failure(httpStatus, reason, true, true);
  }

  /** The call has no effect and stays open, and nothing more on it is ever answered. */
  static Fault hangBefore() {
    return new Hang(false);
  }

  /** The call takes effect and stays open, and nothing more on it is ever answered. */
  static Fault hangAfter() {
    return new Hang(true);
  }

  /**
   * The call has no effect and its connection closes without a reply. The JDK's HTTP client repeats
   * a request that has no body once by itself, so it takes two drops for its caller to see one.
   */
  static Fault dropBefore() {
    return new Drop(false);
  }

  /** The call takes effect and its connection closes without a reply. */
  static Fault dropAfter() {
    return new Drop(true);
  }

  /** The call waits for the latch and then takes effect, even if its caller has given up. */
  static Fault delayUntil(CountDownLatch latch) {
    return new Delay(latch);
  }

  /** The caller lacks the call's permission, and {@code testIamPermissions} says so too. */
  static Fault denied() {
    return new Denial();
  }

  /** An error reply. */
  record Failure(int httpStatus, String reason, boolean takesEffect, boolean endsCall)
      implements Fault {}

  /** No reply. */
  record Drop(boolean takesEffect) implements Fault {}

  /** No reply, and no end. */
  record Hang(boolean takesEffect) implements Fault {}

  /** A late effect. */
  record Delay(CountDownLatch latch) implements Fault {}

  /** The service's own 403. */
  record Denial() implements Fault {}
}
