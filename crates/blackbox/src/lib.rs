//! Internal to seamline: subjects that are other programs.
