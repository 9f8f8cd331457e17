//! Internal to seamline: the entry point that feeds a function and checks its contract.
