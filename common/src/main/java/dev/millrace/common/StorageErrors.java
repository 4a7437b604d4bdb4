package dev.millrace.common;

import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** What Cloud Storage's errors mean. */
public final class StorageErrors {
  private static final Pattern POLICY = Pattern.compile("orgPolicy|org policy|violates constraint");

  private StorageErrors() {}

  /**
   * Whether a write failed its own precondition. An organisation policy's refusal has the same
   * status and can have the same reason, and a resumable upload gives its reason only as text.
   */
  public static boolean isConditionNotMet(
      int status, @Nullable String reason, @Nullable String message) {
    return status == 412 && !POLICY.matcher(reason + " " + message).find();
  }
}
