//! Internal to seamline: relations between the numbers of a program.
