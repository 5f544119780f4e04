"""The one object that predicts: in the submit rule, in `stagewise predict`, and from an exported file."""
