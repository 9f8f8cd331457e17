//! Internal to seamline: LLVM text and debug metadata to the IR.
