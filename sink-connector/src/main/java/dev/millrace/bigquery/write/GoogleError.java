package dev.millrace.bigquery.write;

import com.google.api.client.googleapis.json.GoogleJsonError;
import com.google.api.client.googleapis.json.GoogleJsonResponseException;
import com.google.api.client.http.HttpResponseException;
import com.google.api.gax.rpc.ApiException;
import com.google.cloud.storage.StorageException;
import dev.millrace.common.StorageErrors;
import dev.millrace.common.TokenError;
import io.grpc.Status;
import io.grpc.StatusRuntimeException;
import java.io.IOException;
import java.util.Objects;
import java.util.Set;

/**
 * A failed request, whichever client made it.
 *
 * @param status the HTTP status or what a gRPC code comes to, or 0 if there was no reply
 */
record GoogleError(int status, String reason, String message) {
  static final String QUOTA = "quotaExceeded";

  private static final int UNAUTHENTICATED = 401;

  /** These come with HTTP 400 or 403, and still pass by themselves. */
  private static final Set<String> TEMPORARY_REASONS =
      Set.of(
          "backendError",
          "internalError",
          "jobBackendError",
          "jobInternalError",
          "jobRateLimitExceeded",
          "rateLimitExceeded",
          QUOTA,
          "tableUnavailable");

  static GoogleError of(Throwable e) {
    TokenError token = TokenError.in(e).orElse(null);
    if (token != null) {
      return new GoogleError(token.refused() ? UNAUTHENTICATED : 503, "", token.message());
    }
    if (e instanceof StorageException storage) {
      return new GoogleError(
          Math.max(storage.getCode(), 0),
          Objects.toString(storage.getReason(), ""),
          String.valueOf(storage.getMessage()));
    }
    if (e instanceof GoogleJsonResponseException json && json.getDetails() != null) {
      GoogleJsonError details = json.getDetails();
      boolean hasReason = details.getErrors() != null && !details.getErrors().isEmpty();
      return new GoogleError(
          json.getStatusCode(),
          hasReason ? Objects.toString(details.getErrors().get(0).getReason(), "") : "",
          String.valueOf(details.getMessage()));
    }
    if (e instanceof HttpResponseException http) {
      return new GoogleError(http.getStatusCode(), "", "HTTP " + http.getStatusCode());
    }
    if (e instanceof ApiException || e instanceof StatusRuntimeException) {
      Status status = Status.fromThrowable(e);
      // gRPC also gives this code, with a cause, when it could not fetch a token and sent nothing.
      if (status.getCode() == Status.Code.UNAUTHENTICATED
          && status.getCause() instanceof IOException noToken) {
        return of(noToken);
      }
      String message = Objects.toString(status.getDescription(), String.valueOf(e.getMessage()));
      return new GoogleError(httpStatus(status.getCode()), status.getCode().name(), message);
    }
    return new GoogleError(0, "", e.toString());
  }

  private static int httpStatus(Status.Code code) {
    return switch (code) {
      case INVALID_ARGUMENT, FAILED_PRECONDITION, OUT_OF_RANGE -> 400;
      case UNAUTHENTICATED -> UNAUTHENTICATED;
      case PERMISSION_DENIED -> 403;
      case NOT_FOUND -> 404;
      case ALREADY_EXISTS -> 409;
      case RESOURCE_EXHAUSTED -> 429;
      case UNIMPLEMENTED -> 501;
      default -> 503;
    };
  }

  boolean isTemporary() {
    // A success can only be here if its body was cut short.
    return status < 300
        || status == 408
        || status == 429
        || (status >= 500 && status != 501)
        || hasTemporaryReason();
  }

  /**
   * A rate limit is none: it passes within seconds, and tasks that share a ledger often meet one.
   */
  boolean isQuota() {
    return reason.equals(QUOTA) || reason.equals(Status.Code.RESOURCE_EXHAUSTED.name());
  }

  boolean isConditionNotMet() {
    return StorageErrors.isConditionNotMet(status, reason, message);
  }

  boolean hasTemporaryReason() {
    return TEMPORARY_REASONS.contains(reason);
  }

  /** The cause and the remedy, for an error that will not pass by itself. */
  String explain(Call call) {
    String remedy;
    if (status == UNAUTHENTICATED) {
      remedy = "Give the connector valid credentials";
    } else if (reason.equals("billingNotEnabled")) {
      remedy = "Enable billing for the project";
    } else if (status == 403 || reason.equals("accessDenied")) {
      remedy = "Grant the connector's service account " + call.permissions();
    } else if (status == 404 || reason.equals("notFound")) {
      remedy = call.ifMissing();
    } else {
      remedy = "Mend what Google names";
    }
    return "Could not %s. Google says: \"%s\". %s, then restart the task. Nothing has been lost."
        .formatted(call.action(), message, remedy);
  }
}
