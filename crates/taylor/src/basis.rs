//! The monomials in some variables up to some degree, and which is the product of which.

use std::collections::HashMap;
use std::sync::OnceLock;

use crate::MAX_INPUTS;

pub(crate) const MAX_ORDER: usize = 12;
const MAX_TERMS: usize = 340;

pub(crate) type Exponents = [u8; MAX_INPUTS];

/// Monomials by rising degree: 1, then the variables in their order, and so on.
pub(crate) struct Basis {
    pub variables: usize,
    pub order: usize,
    pub terms: Vec<Term>,
    /// How many terms have at most each degree.
    pub counts: Vec<usize>,
    /// By degree, the Bernstein coefficients on [-1, 1] of each power up to it.
    pub bernstein: Vec<Vec<Vec<f64>>>,
}

pub(crate) struct Term {
    pub exponents: Exponents,
    pub degree: usize,
    /// Whether it is never negative.
    pub is_square: bool,
    /// Its products with the first terms, as far as they are in the basis.
    pub products: Vec<u16>,
}

impl Basis {
    /// The order is lowered until the terms are few enough.
    pub fn shared(variables: usize, order: usize) -> &'static Basis {
        static BASES: [[OnceLock<Basis>; MAX_ORDER + 1]; MAX_INPUTS + 1] =
            [const { [const { OnceLock::new() }; MAX_ORDER + 1] }; MAX_INPUTS + 1];
        let order = if variables == 0 { 0 } else { order.min(MAX_ORDER) };
        BASES[variables][order].get_or_init(|| {
            let fitting = (0..=order).take_while(|&order| choose(variables + order, order) <= MAX_TERMS as f64);
            Basis::new(variables, fitting.last().unwrap_or(0))
        })
    }

    fn new(variables: usize, order: usize) -> Basis {
        let (mut all, mut counts) = (vec![[0; MAX_INPUTS]], vec![1]);
        let mut start = 0;
        for _ in 0..order {
            let end = all.len();
            for index in start..end {
                let last = all[index].iter().rposition(|&exponent| exponent > 0).unwrap_or(0);
                for variable in last..variables {
                    let mut raised: Exponents = all[index];
                    raised[variable] += 1;
                    all.push(raised);
                }
            }
            start = end;
            counts.push(all.len());
        }
        let places: HashMap<Exponents, u16> = all.iter().copied().zip(0..).collect();
        let term = |exponents: &Exponents| {
            let degree = exponents.iter().map(|&exponent| usize::from(exponent)).sum::<usize>();
            let product = |other: &Exponents| places[&std::array::from_fn(|at| exponents[at] + other[at])];
            let products = all[..counts[order - degree]].iter().map(product).collect();
            Term { exponents: *exponents, degree, is_square: exponents.iter().all(|e| e % 2 == 0), products }
        };
        let terms = all.iter().map(term).collect();
        Basis { variables, order, terms, counts, bernstein: (0..=order).map(bernstein).collect() }
    }
}

/// Each entry is within 1, and has been rounded once.
fn bernstein(degree: usize) -> Vec<Vec<f64>> {
    let entry = |power: usize, place: usize| {
        let ways = |negative: usize| choose(degree - place, negative) * choose(place, power - negative);
        let signed = (0..=power).map(|negative| if negative % 2 == 0 { ways(negative) } else { -ways(negative) });
        signed.sum::<f64>() / choose(degree, power)
    };
    (0..=degree).map(|power| (0..=degree).map(|place| entry(power, place)).collect()).collect()
}

fn choose(all: usize, some: usize) -> f64 {
    if some > all { 0.0 } else { (0..some).fold(1.0, |ways, taken| ways * (all - taken) as f64 / (taken + 1) as f64) }
}
