//! Linear forms with interval coefficients (Miné, "Relational abstract domains for the detection of floating-point
//! run-time errors", 2004).

use domains::Interval;
use ir::Type;

use crate::linear::Dim;
use crate::octagon::{Octagon, Signed, Weighted};
use crate::store::Bound;

/// In each state, it stands for its value under some choice of the coefficients.
#[derive(Clone, Debug, PartialEq)]
pub struct RealForm {
    terms: Vec<(Dim, Interval)>,
    constant: Interval,
}

impl RealForm {
    pub fn constant(constant: Interval) -> RealForm {
        RealForm { terms: Vec::new(), constant }
    }

    pub fn of(x: impl Into<Signed>) -> RealForm {
        let x = x.into();
        RealForm {
            terms: vec![(x.dim, if x.negative { -Interval::ONE } else { Interval::ONE })],
            constant: Interval::ZERO,
        }
    }

    pub fn dims(&self) -> impl Iterator<Item = Dim> {
        self.terms.iter().map(|term| term.0)
    }

    /// The dimensions whose coefficients have a certain sign, with that sign.
    pub fn operands(&self) -> Vec<Signed> {
        self.terms.iter().filter_map(weighted).map(|term| term.of).collect()
    }

    fn merge(&self, other: &RealForm, merge: impl Fn(Interval, Interval) -> Interval) -> RealForm {
        let coefficient =
            |form: &RealForm, dim| form.terms.iter().find(|term| term.0 == dim).map_or(Interval::ZERO, |term| term.1);
        let dims = self.dims().chain(other.dims().filter(|&dim| self.dims().all(|own| own != dim)));
        let terms = dims.map(|dim| (dim, merge(coefficient(self, dim), coefficient(other, dim))));
        RealForm {
            terms: terms.filter(|term| term.1 != Interval::ZERO).collect(),
            constant: merge(self.constant, other.constant),
        }
    }

    pub fn plus(&self, other: &RealForm) -> RealForm {
        self.merge(other, |a, b| a + b)
    }

    pub fn minus(&self, other: &RealForm) -> RealForm {
        self.merge(other, |a, b| a - b)
    }

    /// Stands for anything between the two.
    pub fn hull(&self, other: &RealForm) -> RealForm {
        self.merge(other, Interval::hull)
    }

    pub fn times(&self, factor: Interval) -> RealForm {
        // A change of sign is exact, even for the tiny gap of a strict order.
        let scale = |own: Interval| match factor.as_point() {
            Some(1.0) => own,
            Some(-1.0) => -own,
            _ => own * factor,
        };
        RealForm {
            terms: self.terms.iter().map(|&(dim, own)| (dim, scale(own))).collect(),
            constant: scale(self.constant),
        }
    }

    pub fn at(&self, value_of: impl Fn(Dim) -> f64) -> Interval {
        self.terms.iter().fold(self.constant, |sum, term| sum + term.1 * Interval::point(value_of(term.0)))
    }

    /// After rounding to nearest, without overflow. A sum never loses anything to underflow.
    pub fn rounded(&self, ty: Type, may_underflow: bool) -> RealForm {
        let epsilon = if ty == Type::F32 { f32::EPSILON.into() } else { f64::EPSILON };
        let absolute = Interval::symmetric(if may_underflow { least_positive(ty) } else { 0.0 });
        self.times(Interval::ONE + Interval::symmetric(epsilon / 2.0)).plus(&RealForm::constant(absolute))
    }

    pub fn upper(&self, octagon: &Octagon<f64>) -> f64 {
        let unsure = self.terms.iter().filter(|term| weighted(term).is_none());
        let rest = unsure.fold(self.constant, |sum, &(dim, coefficient)| sum + coefficient * limits(octagon, dim));
        octagon.upper_total(self.terms.iter().filter_map(weighted).collect()).add_up(rest.hi)
    }

    /// Adds to the octagon what follows from this form being at most 0.
    pub fn constrain(&self, octagon: &mut Octagon<f64>) {
        if self.times(-Interval::ONE).upper(octagon) < 0.0 {
            return octagon.clear();
        }
        // A part of the form is at most what the part exceeds it by.
        let bound = |octagon: &Octagon<f64>, part: RealForm, weight: f64| {
            part.times(Interval::point(weight)).minus(self).upper(octagon).over(weight)
        };
        let terms: Vec<_> = self.terms.iter().filter_map(weighted).collect();
        for (index, x) in terms.iter().enumerate() {
            octagon.limit(x.of, bound(octagon, RealForm::of(x.of), x.low));
            for y in &terms[..index] {
                let pair = RealForm::of(x.of).plus(&RealForm::of(y.of));
                let sum = bound(octagon, pair.clone(), x.low.min(y.low));
                if sum < pair.upper(octagon) {
                    octagon.relate(x.of, y.of, sum);
                }
            }
        }
    }
}

/// A float expression over several steps. It can hold products with one factor, such as the weight of an interpolation,
/// as it is linear between its forms at the two ends of that factor's range.
#[derive(Clone, Debug, PartialEq)]
pub enum Expansion {
    Linear(RealForm),
    Between { factor: (Dim, Interval), ends: [RealForm; 2] },
}

impl Expansion {
    /// The value lies between the least and the greatest of these.
    pub fn forms(&self) -> &[RealForm] {
        match self {
            Expansion::Linear(form) => std::slice::from_ref(form),
            Expansion::Between { ends, .. } => ends,
        }
    }

    pub fn hull(&self) -> RealForm {
        match self {
            Expansion::Linear(form) => form.clone(),
            Expansion::Between { ends, .. } => ends[0].hull(&ends[1]),
        }
    }

    /// `change` must be affine.
    pub fn map(&self, change: impl Fn(&RealForm) -> RealForm) -> Expansion {
        match self {
            Expansion::Linear(form) => Expansion::Linear(change(form)),
            Expansion::Between { factor, ends } => {
                Expansion::Between { factor: *factor, ends: ends.each_ref().map(change) }
            }
        }
    }

    pub fn plus(&self, other: &Expansion) -> Expansion {
        match (self, other) {
            (Expansion::Between { factor, ends }, Expansion::Between { factor: same, ends: others })
                if factor == same =>
            {
                Expansion::Between { factor: *factor, ends: [0, 1].map(|end| ends[end].plus(&others[end])) }
            }
            (Expansion::Linear(form), _) => other.map(|end| form.plus(end)),
            _ => self.map(|end| end.plus(&other.hull())),
        }
    }

    pub fn times(&self, factor: Interval) -> Expansion {
        self.map(|form| form.times(factor))
    }

    pub fn minus(&self, other: &Expansion) -> Expansion {
        self.plus(&other.times(-Interval::ONE))
    }

    pub fn upper(&self, octagon: &Octagon<f64>) -> f64 {
        self.forms().iter().map(|form| form.upper(octagon)).fold(f64::MIN, f64::max)
    }
}

pub fn least_positive(ty: Type) -> f64 {
    ty.float(1)
}

/// All reals if the octagon is empty.
pub fn limits(octagon: &Octagon<f64>, dim: Dim) -> Interval {
    let (low, high) = (-octagon.upper(-Signed::from(dim)), octagon.upper(dim.into()));
    if low <= high { Interval::new(low, high) } else { Interval::ALL }
}

fn weighted(&(dim, coefficient): &(Dim, Interval)) -> Option<Weighted<f64>> {
    let (of, size) = (Signed { dim, negative: coefficient.hi < 0.0 }, coefficient.abs());
    (size.lo > 0.0 && size.is_bounded()).then_some(Weighted { of, low: size.lo, high: size.hi })
}
