/** Rules, the SMT, windows, the alert writer and notifiers. */
@NullMarked
package io.firn.alert;

import org.jspecify.annotations.NullMarked;
