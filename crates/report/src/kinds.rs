//! What each kind of finding means, for `explain` and for the rules of a SARIF log.

pub struct Kind {
    pub name: &'static str,
    pub title: &'static str,
    /// Plain text, in paragraphs. Code is indented.
    pub explanation: &'static str,
}

macro_rules! kinds {
    ($($name:literal: $title:literal,)*) => {
        &[$(Kind { name: $name, title: $title, explanation: include_str!(concat!("kinds/", $name, ".txt")) }),*]
    };
}

pub const KINDS: &[Kind] = kinds! {
    "jump": "Two adjacent inputs give outputs far apart",
    "nan": "Finite inputs give a NaN",
    "overflow": "Integer arithmetic overflows",
    "bounds": "An access is outside its array or object",
    "division-by-zero": "An integer is divided by zero",
    "shift": "A shift is out of range",
    "conversion": "A float does not fit the integer type",
    "memory": "A pointer is null, wild, freed or dangling",
    "stack": "The calls overflow the stack",
    "hang": "A loop does not end",
    "panic": "The program aborts or panics",
    "contract": "A contract or an assertion does not hold",
};
