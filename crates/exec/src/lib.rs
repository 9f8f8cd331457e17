//! Internal to seamline: checked execution, interpreted and compiled.
