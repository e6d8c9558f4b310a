/** Who may do what: users, their keys, roles and grants. */
@NullMarked
package io.firn.tools.emulator.access;

import org.jspecify.annotations.NullMarked;
