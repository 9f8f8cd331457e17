//! The terms of the local polynomials.

/// A product of up to three coordinates.
#[derive(Clone, Copy, Debug)]
pub struct Monomial {
    axes: [u16; 3],
    degree: u8,
}

impl Monomial {
    fn of(factors: &[usize]) -> Monomial {
        let axes = std::array::from_fn(|k| factors.get(k).map_or(0, |&axis| axis as u16));
        Monomial { axes, degree: factors.len() as u8 }
    }

    pub fn degree(self) -> usize {
        self.degree.into()
    }

    pub fn factors(self) -> impl Iterator<Item = usize> {
        self.axes.into_iter().take(self.degree()).map(usize::from)
    }

    pub fn at(self, offset: &[f64]) -> f64 {
        let factor = |k: usize| offset[usize::from(self.axes[k])];
        match self.degree {
            1 => factor(0),
            2 => factor(0) * factor(1),
            _ => factor(0) * factor(1) * factor(2),
        }
    }
}

/// Ever richer sets of terms, for axes listed from the most influential down. The number of terms stays near the
/// number of axes, because with many of them only the first few are multiplied together.
pub fn ladder(axes: &[usize]) -> Vec<Vec<Monomial>> {
    let (in_pairs, in_triples) = match axes.len() {
        all @ 0..=4 => (all, all),
        all @ 5..=8 => (all, 0),
        _ => (4, 0),
    };
    let lines = axes.iter().map(|&a| Monomial::of(&[a])).collect();
    let squares = axes.iter().take(MOST_SQUARES).map(|&a| Monomial::of(&[a, a])).collect();
    let (mut pairs, mut triples) = (Vec::new(), Vec::new());
    for i in 0..in_pairs {
        pairs.extend((0..i).map(|j| Monomial::of(&[axes[j], axes[i]])));
    }
    for i in 0..in_triples {
        for j in 0..=i {
            triples.extend((0..=j).map(|k| Monomial::of(&[axes[k], axes[j], axes[i]])));
        }
    }
    let mut terms = Vec::new();
    let rungs = [lines, squares, pairs, triples].into_iter().filter(|more: &Vec<Monomial>| !more.is_empty());
    rungs
        .map(|more| {
            terms.extend(more);
            terms.clone()
        })
        .collect()
}

const MOST_SQUARES: usize = 16;

/// How many neighbours to fit so many terms to. The spare ones tell how good the fit is.
pub fn support(terms: usize) -> usize {
    terms + (terms / 4).clamp(1, 6) + usize::from(terms > 1)
}
