/** The SMT that picks records, and the task's side of alerting. */
@NullMarked
package io.firn.alert;

import org.jspecify.annotations.NullMarked;
