//! Internal to seamline: from tested points to the whole range.
