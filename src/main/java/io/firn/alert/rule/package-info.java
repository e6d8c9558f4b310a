/** A rule: its settings, and what it takes from a record that it matches. */
@NullMarked
package io.firn.alert.rule;

import org.jspecify.annotations.NullMarked;
