//! Octagons (Miné, "The octagon abstract domain", 2006) as sparse graphs, with the limits of single dimensions kept
//! apart from their relations (Gange et al., "Exploiting sparsity in difference-bound matrices", 2016). Dimensions that
//! no statement relates cost nothing, and each has a limited number of relations.

mod integer;
mod lattice;

use std::hash::{Hash, Hasher};
use std::ops::Neg;
use std::rc::Rc;

pub use integer::IntegerOctagon;
use ir::EntityRef;
use rustc_hash::FxHashMap;

use crate::linear::Dim;
use crate::store::Bound;

/// With more relations than this, a dimension gets no more by inference.
const MAX_DEGREE: usize = 24;

#[derive(Clone, Debug)]
pub struct Octagon<N> {
    nodes: FxHashMap<Signed, Rc<Node<N>>>,
    empty: bool,
    widenings: u8,
}

/// A dimension or its negation.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Signed {
    pub dim: Dim,
    pub negative: bool,
}

#[derive(Clone, Debug)]
struct Node<N> {
    upper: N,
    /// Bounds on the sum with others, of other dimensions. Each is also listed with the other.
    sums: Vec<(Signed, N)>,
}

/// A term whose coefficient lies between two numbers that are finite and not negative.
pub struct Weighted<N> {
    pub of: Signed,
    pub low: N,
    pub high: N,
}

impl<N: Bound> Octagon<N> {
    pub fn dims(&self) -> impl Iterator<Item = Dim> {
        self.nodes.keys().filter(|x| !x.negative).map(|x| x.dim)
    }

    pub fn tracks(&self, dim: Dim) -> bool {
        self.nodes.contains_key(&dim.into())
    }

    pub fn upper(&self, x: Signed) -> N {
        self.nodes.get(&x).map_or(N::NONE, |node| node.upper)
    }

    fn sums(&self, x: Signed) -> &[(Signed, N)] {
        self.nodes.get(&x).map_or(&[], |node| &node.sums)
    }

    fn noted_sum(&self, x: Signed, y: Signed) -> Option<N> {
        self.sums(x).iter().find(|sum| sum.0 == y).map(|sum| sum.1)
    }

    fn upper_sum(&self, x: Signed, y: Signed) -> N {
        self.upper(x).add_up(self.upper(y)).least(self.noted_sum(x, y).unwrap_or(N::NONE))
    }

    /// Each bound on a sum of two, once.
    pub fn relations(&self) -> impl Iterator<Item = (Signed, Signed, N)> {
        let all = self.nodes.iter().flat_map(|(&x, node)| node.sums.iter().map(move |&(y, bound)| (x, y, bound)));
        all.filter(|(x, y, _)| x < y)
    }

    /// Bounds a sum of terms, taking out first the pairs that gain most from their relation.
    pub fn upper_total(&self, mut terms: Vec<Weighted<N>>) -> N {
        let mut total = N::ZERO;
        while let Some((i, j, bound)) = self.best_pair(&terms) {
            let weight = terms[i].low.least(terms[j].low);
            total = total.add_up(weight.mul_up(bound));
            for index in [i, j] {
                let term = &mut terms[index];
                (term.low, term.high) = (-(weight.add_up(-term.low)), term.high.add_up(-weight));
            }
        }
        terms.iter().fold(total, |total, term| {
            let upper = self.upper_through_relations(term.of);
            total.add_up(term.low.mul_up(upper).greatest(term.high.mul_up(upper)))
        })
    }

    fn best_pair(&self, terms: &[Weighted<N>]) -> Option<(usize, usize, N)> {
        let mut best: Option<(N, (usize, usize, N))> = None;
        for (i, x) in terms.iter().enumerate().filter(|(_, x)| x.low > N::ZERO) {
            for (j, y) in terms[..i].iter().enumerate().filter(|(_, y)| y.low > N::ZERO) {
                let apart = self.upper(x.of).add_up(self.upper(y.of));
                let Some(bound) = self.noted_sum(x.of, y.of).filter(|&bound| bound < apart) else { continue };
                let gain = apart.add_up(-bound);
                if best.is_none_or(|(most, _)| gain > most) {
                    best = Some((gain, (i, j, bound)));
                }
            }
        }
        best.map(|(_, pair)| pair)
    }

    /// Widening drops limits that the remaining relations may still imply.
    fn upper_through_relations(&self, x: Signed) -> N {
        self.sums(x).iter().fold(self.upper(x), |upper, &(y, bound)| upper.least(bound.add_up(self.upper(-y))))
    }

    /// Adds `x <= bound`, and tracks its dimension.
    pub fn limit(&mut self, x: Signed, bound: N) {
        if !self.tracks(x.dim) {
            let free = Rc::new(Node { upper: N::NONE, sums: Vec::new() });
            self.nodes.extend([(x, free.clone()), (-x, free)]);
        }
        if self.tighten(x, bound) {
            for (y, sum) in self.sums(-x).to_vec() {
                self.tighten(y, sum.add_up(bound));
            }
        }
    }

    fn tighten(&mut self, x: Signed, bound: N) -> bool {
        let Some(node) = self.nodes.get_mut(&x).filter(|node| bound < node.upper) else { return false };
        Rc::make_mut(node).upper = bound;
        self.empty |= bound.add_up(self.upper(-x)) < N::ZERO;
        true
    }

    /// Adds `x + y <= bound` for two dimensions, and closes incrementally.
    pub fn relate(&mut self, x: Signed, y: Signed, bound: N) {
        if bound == N::NONE || self.noted_sum(x, y).is_some_and(|known| known <= bound) {
            return;
        }
        self.limit(x, bound.add_up(self.upper(-y)));
        self.limit(y, bound.add_up(self.upper(-x)));
        let below = |top: Signed| [&[(top, N::ZERO)], self.sums(-top)].concat();
        let (below_x, below_y) = (below(x), below(y));
        self.note(x, y, bound);
        for &(a, to_x) in &below_x {
            for &(b, to_y) in &below_y {
                let sum = to_x.add_up(bound).add_up(to_y);
                if a == b {
                    self.limit(a, sum.over(N::ONE.add_up(N::ONE)));
                } else if a == -b {
                    self.empty |= sum < N::ZERO;
                } else {
                    self.infer(a, b, sum);
                }
            }
        }
    }

    /// Notes a bound if there is room.
    fn infer(&mut self, x: Signed, y: Signed, bound: N) {
        if self.sums(x).len().max(self.sums(y).len()) < MAX_DEGREE || self.noted_sum(x, y).is_some() {
            self.note(x, y, bound);
        }
    }

    fn note(&mut self, x: Signed, y: Signed, bound: N) {
        if bound >= self.noted_sum(x, y).unwrap_or(N::NONE) || !self.tracks(x.dim) || !self.tracks(y.dim) {
            return;
        }
        for (own, other) in [(x, y), (y, x)] {
            let Some(node) = self.nodes.get_mut(&own).map(Rc::make_mut) else { continue };
            match node.sums.iter_mut().find(|sum| sum.0 == other) {
                Some(sum) => sum.1 = bound,
                None => node.sums.push((other, bound)),
            }
        }
    }

    /// Bounds `x` against each operand, and against all that is related to one. `upper` bounds the sum of `x` and
    /// another, or `x` alone.
    pub fn assign(&mut self, x: Signed, operands: &[Signed], upper: impl Fn(&Self, Option<Signed>) -> N) {
        let mut others: Vec<Signed> = operands.iter().map(|&operand| -operand).collect();
        for (other, _) in operands.iter().flat_map(|&operand| self.sums(operand)) {
            if !others.contains(other) {
                others.push(*other);
            }
        }
        others.retain(|other| other.dim != x.dim);
        let bounds: Vec<N> = others.iter().map(|&other| upper(self, Some(other))).collect();
        self.limit(x, upper(self, None));
        for (index, (other, bound)) in others.into_iter().zip(bounds).enumerate() {
            if index < operands.len() { self.note(x, other, bound) } else { self.infer(x, other, bound) }
        }
    }

    pub fn retain(&mut self, keep: &dyn Fn(Dim) -> bool) {
        self.widenings = 0;
        self.nodes.retain(|x, _| keep(x.dim));
        for node in self.nodes.values_mut().filter(|node| node.sums.iter().any(|sum| !keep(sum.0.dim))) {
            Rc::make_mut(node).sums.retain(|sum| keep(sum.0.dim));
        }
    }

    /// Makes pending dimensions current.
    pub fn settle(&mut self) {
        for node in self.nodes.values_mut().filter(|node| node.sums.iter().any(|sum| sum.0.dim.pending)) {
            Rc::make_mut(node).sums.iter_mut().for_each(|sum| sum.0.dim.pending = false);
        }
        for (x, node) in self.nodes.extract_if(|x, _| x.dim.pending).collect::<Vec<_>>() {
            self.nodes.insert(Signed { dim: x.dim.pending(false), ..x }, node);
        }
    }

    pub fn clear(&mut self) {
        self.empty = true;
    }
}

impl<N> Default for Octagon<N> {
    fn default() -> Self {
        Octagon { nodes: FxHashMap::default(), empty: false, widenings: 0 }
    }
}

impl From<Dim> for Signed {
    fn from(dim: Dim) -> Signed {
        Signed { dim, negative: false }
    }
}

/// One word rather than four, as lookups are most of an octagon's work.
impl Hash for Signed {
    fn hash<H: Hasher>(&self, hasher: &mut H) {
        let flags = [self.dim.pending, self.dim.unsigned, self.negative];
        hasher.write_usize(flags.into_iter().fold(self.dim.value.index(), |word, flag| word << 1 | usize::from(flag)));
    }
}

impl Neg for Signed {
    type Output = Signed;

    fn neg(self) -> Signed {
        Signed { negative: !self.negative, ..self }
    }
}
