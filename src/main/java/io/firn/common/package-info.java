/** What every other package may use: failures, backoff, HTTP, settings and metrics. */
@NullMarked
package io.firn.common;

import org.jspecify.annotations.NullMarked;
