//! Internal to seamline: compiles, caches and links the user's code.
