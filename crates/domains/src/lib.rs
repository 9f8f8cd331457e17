//! Internal to seamline: sets of numbers, and what operations make of them.
