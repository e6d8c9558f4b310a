/** A local server that speaks Snowflake's wire protocols. It shares no code with the plugin. */
@NullMarked
package io.firn.emulator;

import org.jspecify.annotations.NullMarked;
