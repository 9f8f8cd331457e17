//! C's way to say that the outputs mean nothing.

use subject::{Scalar, Shape, Subject};

/// Whether a run returned an `int` or an enum that is not zero. A `bool` or a size more often says something else.
pub fn returns_error_code(subject: &Subject, words: &[u64]) -> bool {
    let int_bits = if subject.program.target.pointer_bytes == 2 { 16 } else { 32 };
    matches!(subject.result, Some(Shape::Leaf(word, Scalar::Int { bits, .. })) if bits == int_bits && words[word] != 0)
}
