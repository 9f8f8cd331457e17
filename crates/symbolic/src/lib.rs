//! Internal to seamline: the IR read as constraints.
