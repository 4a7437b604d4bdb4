package dev.millrace.emulators.contract;

import java.lang.annotation.ElementType;
import java.lang.annotation.Retention;
import java.lang.annotation.RetentionPolicy;
import org.junit.jupiter.api.extension.ExtendWith;
import org.junit.jupiter.api.extension.ExtensionContext;
import org.junit.jupiter.api.extension.TestExecutionExceptionHandler;

/** Marks the test of an assumption. Its failure begins with what depends on that assumption. */
@Retention(RetentionPolicy.RUNTIME)
@java.lang.annotation.Target(ElementType.METHOD)
@ExtendWith(IfWrong.Explainer.class)
public @interface IfWrong {
  String value();

  /** Covers errors and timeouts as well as assertions. */
  final class Explainer implements TestExecutionExceptionHandler {
    @Override
    public void handleTestExecutionException(ExtensionContext context, Throwable failure) {
      throw new AssertionError(
          "If the service behaves this way: %s%n%s"
              .formatted(
                  context.getRequiredTestMethod().getAnnotation(IfWrong.class).value(), failure),
          failure);
    }
  }
}
