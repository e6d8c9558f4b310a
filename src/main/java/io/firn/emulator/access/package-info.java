/** Who may do what: users, their keys, roles and grants. */
@NullMarked
package io.firn.emulator.access;

import org.jspecify.annotations.NullMarked;
