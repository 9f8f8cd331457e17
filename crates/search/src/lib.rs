//! Internal to seamline: sampling, guided search and shrinking.
