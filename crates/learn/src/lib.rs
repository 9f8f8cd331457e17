//! Internal to seamline: learning-based testing.
