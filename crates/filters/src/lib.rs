//! Internal to seamline: bounds on the state of stable linear filters.
