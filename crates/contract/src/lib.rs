//! Internal to seamline: contract clauses, parsed, checked and lowered.
