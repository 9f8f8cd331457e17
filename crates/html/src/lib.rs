//! Internal to seamline: a report as one self-contained page.
