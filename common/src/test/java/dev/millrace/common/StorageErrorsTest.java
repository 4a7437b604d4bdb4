package dev.millrace.common;

import static org.assertj.core.api.Assertions.assertThat;

import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class StorageErrorsTest {
  @ParameterizedTest
  @CsvSource({
    "412, conditionNotMet, The pre-conditions did not hold, true",
    "412, , PUT /b/insurance/o?name=policy/constraints/1, true",
    "412, orgPolicyConstraintFailed, Refused, false",
    "412, conditionNotMet, Request violates constraint constraints/gcp.resourceLocations, false",
    "412, conditionNotMet, A key is required by an org policy in effect, false",
    "403, forbidden, Refused, false"
  })
  void onlyAWritesOwnPreconditionCounts(int status, String reason, String message, boolean own) {
    assertThat(StorageErrors.isConditionNotMet(status, reason, message)).isEqualTo(own);
  }
}
