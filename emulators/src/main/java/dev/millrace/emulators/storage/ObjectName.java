package dev.millrace.emulators.storage;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.millrace.emulators.http.ApiException;

/** An object's full name. It prints as Cloud Storage's messages spell it. */
record ObjectName(String bucket, String name) {
  void checkWritable() {
    int length = name.getBytes(UTF_8).length;
    if (length < 1
        || length > 1024
        || name.contains("\r")
        || name.contains("\n")
        || name.equals(".")
        || name.equals("..")
        || name.startsWith(".well-known/acme-challenge/")) {
      throw ApiException.invalid("The specified object name is not valid.");
    }
  }

  ApiException notFound() {
    return ApiException.notFound("No such object: " + this);
  }

  @Override
  public String toString() {
    return bucket + "/" + name;
  }
}
