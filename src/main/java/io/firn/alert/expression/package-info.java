/** CEL expressions and templates over a record and its window. */
@NullMarked
package io.firn.alert.expression;

import org.jspecify.annotations.NullMarked;
