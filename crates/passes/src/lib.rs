//! Internal to seamline: transformations of the IR.
