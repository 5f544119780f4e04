"""One thin module per rule: read inputs, call the library, write outputs."""
