/** Takes the journal's alerts to the alerts table and to each destination. */
@NullMarked
package io.firn.alert.notify;

import org.jspecify.annotations.NullMarked;
