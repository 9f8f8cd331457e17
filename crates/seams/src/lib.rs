//! Internal to seamline: finds and judges jumps at path boundaries.
