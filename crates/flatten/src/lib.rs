//! Internal to seamline: a program's memory and calls, turned into numbers.
