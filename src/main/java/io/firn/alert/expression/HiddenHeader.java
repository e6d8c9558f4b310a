package io.firn.alert.expression;

/** A header's value that Firn attached to the record, and that expressions must not see. */
public interface HiddenHeader {}
