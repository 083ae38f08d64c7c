//! What only the command line and the bindings need. It may change in any release.
