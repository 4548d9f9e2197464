"""What each format version saved. It is never rewritten: later releases must open it."""
