//! Internal to seamline: first-order formulas over the reals.
