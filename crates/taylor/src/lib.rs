//! Internal to seamline: Taylor models with rounding error and slopes.
