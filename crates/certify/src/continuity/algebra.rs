//! Polynomials with exact coefficients, each with the rounding that it is entitled to.

use std::collections::BTreeMap;

use domains::Interval;
use num_rational::BigRational;
use num_traits::{One, ToPrimitive, Zero};

/// Variables, with repeats, from the highest down. So monomials compare in lexicographic order.
type Monomial = Vec<usize>;

#[derive(Clone, Default, PartialEq, Eq, Hash)]
pub struct Polynomial(BTreeMap<Monomial, BigRational>);

/// A value without its rounding.
#[derive(Clone, Default)]
pub struct Form {
    pub exact: Polynomial,
    /// How far rounding may move each coefficient. Only the rounding of a value that is a single term is counted: it
    /// is in proportion to that term at every point, whereas a sum may be far smaller than its terms.
    pub noise: BTreeMap<Monomial, f64>,
}

impl Polynomial {
    /// `None` unless it is finite.
    pub fn constant(value: f64) -> Option<Polynomial> {
        Some(Polynomial::term(Vec::new(), BigRational::from_float(value)?))
    }

    pub fn variable(variable: usize) -> Polynomial {
        Polynomial::term(vec![variable], BigRational::one())
    }

    fn term(monomial: Monomial, coefficient: BigRational) -> Polynomial {
        Polynomial((!coefficient.is_zero()).then_some((monomial, coefficient)).into_iter().collect())
    }

    pub fn as_constant(&self) -> Option<f64> {
        self.0.keys().all(Vec::is_empty).then(|| self.0.values().next().map_or(0.0, nearest))
    }

    /// The highest variable, and the value that it has where the polynomial is zero, if there is no other variable.
    pub fn solved(&self) -> Option<(usize, Polynomial)> {
        let &[variable] = &self.0.last_key_value()?.0[..] else { return None };
        let (_, value) = Polynomial::variable(variable).divided(self);
        value.as_constant().map(|_| (variable, value))
    }

    pub fn variables(&self) -> impl Iterator<Item = usize> {
        self.0.keys().flatten().copied()
    }

    pub fn is_zero(&self) -> bool {
        self.0.is_empty()
    }

    pub fn is_large(&self) -> bool {
        let is_long = |c: &BigRational| c.numer().bits().min(c.denom().bits()) > 1200;
        self.0.len() > 24 || self.0.iter().any(|(monomial, c)| monomial.len() > 32 || is_long(c))
    }

    pub fn plus(mut self, other: &Polynomial) -> Polynomial {
        other.0.iter().for_each(|(monomial, coefficient)| self.add_term(monomial.clone(), coefficient.clone()));
        self
    }

    pub fn negated(mut self) -> Polynomial {
        self.0.values_mut().for_each(|coefficient| *coefficient = -&*coefficient);
        self
    }

    pub fn times(&self, other: &Polynomial) -> Polynomial {
        let mut result = Polynomial::default();
        for (monomial, a) in &self.0 {
            other.0.iter().for_each(|(other, b)| result.add_term(product(monomial, other), a * b));
        }
        result
    }

    fn add_term(&mut self, monomial: Monomial, coefficient: BigRational) {
        let sum = self.0.remove(&monomial).map_or(coefficient.clone(), |old| old + coefficient);
        if !sum.is_zero() {
            self.0.insert(monomial, sum);
        }
    }

    /// A quotient and a remainder. The division stops early if the remainder grows large.
    pub fn divided(mut self, divisor: &Polynomial) -> (Polynomial, Polynomial) {
        let mut quotient = Polynomial::default();
        let Some((leader, scale)) = divisor.0.last_key_value() else { return (quotient, self) };
        while let Some((factor, c)) =
            self.0.iter().rev().find_map(|(monomial, c)| Some((without(monomial, leader)?, c)))
            && self.0.len() + quotient.0.len() < 200
        {
            let term = Polynomial::term(factor, c / scale);
            self = self.plus(&term.times(divisor).negated());
            quotient = quotient.plus(&term);
        }
        (quotient, self)
    }

    /// The factor, roughly, if `self` is a constant multiple of `other`.
    pub fn ratio_to(&self, other: &Polynomial) -> Option<f64> {
        let ratio =
            self.0.keys().eq(other.0.keys()).then(|| Some(self.0.values().next()? / other.0.values().next()?))??;
        self.0.values().zip(other.0.values()).all(|(a, b)| *a == b * &ratio).then(|| nearest(&ratio))
    }

    pub fn range(&self, variables: &[Interval]) -> Interval {
        self.0.iter().fold(Interval::ZERO, |sum, (monomial, coefficient)| {
            let near = nearest(coefficient);
            let around = if coefficient.is_integer() && near.abs() < 1e15 {
                Interval::point(near)
            } else {
                Interval::new(near.next_down(), near.next_up())
            };
            let powers = monomial.chunk_by(usize::eq).map(|run| variables[run[0]].powi(run.len() as i32));
            sum + powers.fold(around, |term, power| term * power)
        })
    }

    fn single(&self) -> Option<(&Monomial, f64)> {
        self.0.first_key_value().filter(|_| self.0.len() == 1).map(|(monomial, c)| (monomial, nearest(c).abs()))
    }
}

impl From<Polynomial> for Form {
    fn from(exact: Polynomial) -> Form {
        Form { exact, noise: BTreeMap::new() }
    }
}

impl Form {
    pub fn plus(mut self, other: &Form) -> Form {
        other.noise.iter().for_each(|(monomial, &noise)| self.add_noise(monomial.clone(), noise));
        Form { exact: self.exact.plus(&other.exact), noise: self.noise }
    }

    pub fn negated(self) -> Form {
        Form { exact: self.exact.negated(), noise: self.noise }
    }

    pub fn times(&self, other: &Form) -> Form {
        let mut result = Form::from(self.exact.times(&other.exact));
        for (noisy, factor) in [(self, other), (other, self)] {
            if let Some((monomial, size)) = factor.exact.single() {
                noisy.noise.iter().for_each(|(other, noise)| result.add_noise(product(monomial, other), noise * size));
            }
        }
        result
    }

    /// With the rounding that `error` gives for a size.
    pub fn rounded(mut self, error: impl Fn(f64) -> f64) -> Form {
        if let Some((monomial, size)) = self.exact.single() {
            self.add_noise(monomial.clone(), error(size));
        }
        self
    }

    pub fn add_noise(&mut self, monomial: Monomial, noise: f64) {
        if noise.is_finite() && self.noise.len() < 64 {
            *self.noise.entry(monomial).or_default() += noise;
        }
    }

    pub fn constant_noise(&self) -> f64 {
        self.noise.get(&Vec::new()).copied().unwrap_or(0.0)
    }

    /// The terms that rounding does not explain.
    pub fn beyond_noise(mut self) -> Polynomial {
        self.exact.0.retain(|monomial, c| self.noise.get(monomial).is_none_or(|&noise| nearest(c).abs() > noise));
        self.exact
    }
}

fn nearest(number: &BigRational) -> f64 {
    number.to_f64().unwrap_or(f64::INFINITY)
}

fn product(a: &Monomial, b: &Monomial) -> Monomial {
    let mut product = [&a[..], b].concat();
    product.sort_unstable_by(|a, b| b.cmp(a));
    product
}

fn without(monomial: &Monomial, factor: &Monomial) -> Option<Monomial> {
    let mut rest = monomial.clone();
    for variable in factor {
        rest.remove(rest.iter().position(|other| other == variable)?);
    }
    Some(rest)
}
