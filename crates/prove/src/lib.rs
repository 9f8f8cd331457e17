//! Internal to seamline: abstract testing, forward and backward.
