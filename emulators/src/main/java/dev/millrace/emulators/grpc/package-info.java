/** What the gRPC servers have in common. */
@NullMarked
package dev.millrace.emulators.grpc;

import org.jspecify.annotations.NullMarked;
