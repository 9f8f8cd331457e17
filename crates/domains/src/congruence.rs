//! Congruences (Granger, "Static analysis of arithmetical congruences", 1989).

/// The integers that leave `residue` by `modulus`. A modulus of 0 means the residue alone.
///
/// Other moduli are odd, since known bits tell the rest, and the residue is below them. Both fit 64 bits with a sign,
/// so no step here overflows.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Congruence {
    pub modulus: i128,
    pub residue: i128,
}

impl Congruence {
    pub const ANY: Congruence = Congruence { modulus: 1, residue: 0 };

    pub fn new(modulus: i128, residue: i128) -> Congruence {
        if modulus == 0 {
            return if i64::try_from(residue).is_ok() { Congruence { modulus, residue } } else { Congruence::ANY };
        }
        match u32::try_from(modulus.unsigned_abs() >> modulus.trailing_zeros()) {
            Ok(odd @ 3..) => Congruence { modulus: odd.into(), residue: residue.rem_euclid(odd.into()) },
            _ => Congruence::ANY,
        }
    }

    pub fn contains(self, number: i128) -> bool {
        match self.modulus {
            0 => number == self.residue,
            1 => true,
            modulus => number.rem_euclid(modulus) == self.residue,
        }
    }

    pub fn join(self, other: Congruence) -> Congruence {
        Congruence::new(gcd(gcd(self.modulus, other.modulus), self.residue - other.residue), self.residue)
    }

    /// `None` if they have nothing in common. Where neither modulus divides the other, `self` stays.
    pub fn meet(self, other: Congruence) -> Option<Congruence> {
        let common = gcd(self.modulus, other.modulus);
        let is_finer = common == self.modulus && common != 0;
        Congruence::new(common, self.residue).contains(other.residue).then_some(if is_finer { other } else { self })
    }

    pub fn plus(self, other: Congruence) -> Congruence {
        Congruence::new(gcd(self.modulus, other.modulus), self.residue + other.residue)
    }

    pub fn minus(self, other: Congruence) -> Congruence {
        Congruence::new(gcd(self.modulus, other.modulus), self.residue - other.residue)
    }

    pub fn times(self, other: Congruence) -> Congruence {
        let crossed = gcd(self.modulus * other.residue, self.residue * other.modulus);
        Congruence::new(gcd(self.modulus * other.modulus, crossed), self.residue * other.residue)
    }
}

pub fn gcd(a: i128, b: i128) -> i128 {
    if a == 1 {
        return 1;
    }
    let (mut a, mut b) = (a.unsigned_abs(), b.unsigned_abs());
    while b > 1 {
        (a, b) = (b, a % b);
    }
    if b == 1 { 1 } else { a as i128 }
}
