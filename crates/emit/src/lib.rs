//! Internal to seamline: test suites as native source code.
