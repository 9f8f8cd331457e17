//! Dimensions, and exact linear forms over them.

use domains::gcd;
use ir::{EntityRef, Value};

/// Stands for no bound. Its negation is the least number in use.
pub const INFINITE: i128 = i128::MAX;

/// One reading of a value as a number. Pending dimensions come last.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Dim {
    /// Whether this is the value still to be assigned, or else a position in a summary.
    pub pending: bool,
    pub value: Value,
    pub unsigned: bool,
}

impl Dim {
    pub fn new(value: Value, unsigned: bool) -> Dim {
        Dim { pending: false, value, unsigned }
    }

    pub fn position(index: usize, unsigned: bool) -> Dim {
        Dim::new(Value::new(index), unsigned).pending(true)
    }

    pub fn pending(self, pending: bool) -> Dim {
        Dim { pending, ..self }
    }
}

/// Coefficients, none of them 0 or `i128::MIN`, in the order of their dimensions.
pub type Terms = Vec<(Dim, i128)>;

/// A sum of terms and a constant. Arithmetic gives `None` rather than overflow.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Linear {
    pub terms: Terms,
    pub constant: i128,
}

impl Linear {
    pub fn constant(constant: i128) -> Option<Linear> {
        Some(Linear { terms: Vec::new(), constant: finite(constant)? })
    }

    pub fn of(dim: Dim) -> Linear {
        Linear { terms: vec![(dim, 1)], constant: 0 }
    }

    /// `a * self + b * other`.
    pub fn combine(&self, a: i128, other: &Linear, b: i128) -> Option<Linear> {
        Some(Linear {
            terms: combine(&self.terms, a, &other.terms, b)?,
            constant: dot(self.constant, a, other.constant, b)?,
        })
    }

    pub fn plus(&self, other: &Linear) -> Option<Linear> {
        self.combine(1, other, 1)
    }

    pub fn minus(&self, other: &Linear) -> Option<Linear> {
        self.combine(1, other, -1)
    }

    pub fn times(&self, factor: i128) -> Option<Linear> {
        self.combine(factor, &Linear::default(), 0)
    }

    pub fn shifted(&self, by: i128) -> Option<Linear> {
        Some(Linear { terms: self.terms.clone(), constant: dot(self.constant, 1, by, 1)? })
    }

    pub fn negated(&self) -> Linear {
        Linear { terms: negated(&self.terms), constant: -self.constant }
    }

    pub fn dims(&self) -> impl Iterator<Item = Dim> {
        self.terms.iter().map(|term| term.0)
    }

    /// Puts a form in the place of each dimension.
    pub fn substitute(&self, mut form_of: impl FnMut(Dim) -> Option<Linear>) -> Option<Linear> {
        let start = Linear::constant(self.constant)?;
        self.terms.iter().try_fold(start, |sum, &(dim, factor)| sum.combine(1, &form_of(dim)?, factor))
    }
}

fn finite(number: i128) -> Option<i128> {
    (-INFINITE < number && number < INFINITE).then_some(number)
}

/// `x * a + y * b`.
pub fn dot(x: i128, a: i128, y: i128, b: i128) -> Option<i128> {
    finite(x.checked_mul(a)?.checked_add(y.checked_mul(b)?)?)
}

/// `a * left + b * right`.
pub fn combine(left: &[(Dim, i128)], a: i128, right: &[(Dim, i128)], b: i128) -> Option<Terms> {
    let mut sum = Vec::with_capacity(left.len() + right.len());
    let (mut left, mut right) = (left.iter().peekable(), right.iter().peekable());
    while let Some(dim) = left.peek().into_iter().chain(right.peek()).map(|term| term.0).min() {
        let x = left.next_if(|term| term.0 == dim).map_or(0, |term| term.1);
        let y = right.next_if(|term| term.0 == dim).map_or(0, |term| term.1);
        match dot(x, a, y, b)? {
            0 => {}
            coefficient => sum.push((dim, coefficient)),
        }
    }
    Some(sum)
}

pub fn negated(terms: &[(Dim, i128)]) -> Terms {
    terms.iter().map(|&(dim, coefficient)| (dim, -coefficient)).collect()
}

pub fn coefficient(terms: &[(Dim, i128)], dim: Dim) -> i128 {
    terms.iter().find(|term| term.0 == dim).map_or(0, |term| term.1)
}

/// Divides the coefficients by their greatest common divisor, and returns that; 1 if there are none.
pub fn reduce(terms: &mut [(Dim, i128)]) -> i128 {
    let divisor = terms.iter().fold(0, |divisor, term| gcd(divisor, term.1)).max(1);
    if divisor > 1 {
        terms.iter_mut().for_each(|term| term.1 /= divisor);
    }
    divisor
}
