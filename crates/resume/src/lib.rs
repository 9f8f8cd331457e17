//! Internal to seamline: runs that start in the middle of a reference run, and end where they rejoin it.
