/** Where gRPC looks for its context storage. The name is gRPC's choice. */
@NullMarked
package io.grpc.override;

import org.jspecify.annotations.NullMarked;
