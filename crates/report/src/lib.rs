//! Internal to seamline: findings as data, and their renderers.
