/** A local server that speaks Snowflake's wire protocols. It shares no code with the plugin. */
@NullMarked
package io.firn.tools.emulator;

import org.jspecify.annotations.NullMarked;
