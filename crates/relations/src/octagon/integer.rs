//! An octagon of integers, with the last few constraints that are not octagonal.
//!
//! Those tie a quotient to its dividend, or bound a sum of three. One at a time, they help to bound other forms.

use std::rc::Rc;

use domains::{Lattice, Thresholds};

use super::{Octagon, Signed, Weighted};
use crate::linear::{self, Dim, INFINITE, Linear};
use crate::store::{Bound, Span, Store};

const MAX_FACTS: usize = 16;

#[derive(Clone, Debug, Default)]
pub struct IntegerOctagon {
    octagon: Octagon<i128>,
    /// Each is at most 0.
    facts: Vec<Rc<Linear>>,
}

impl Store for IntegerOctagon {
    fn dims(&self) -> Vec<Dim> {
        self.octagon.dims().collect()
    }

    fn limits(&self, dim: Dim) -> Option<Span> {
        let x = Signed::from(dim);
        self.octagon.tracks(dim).then(|| (-self.octagon.upper(-x), self.octagon.upper(x)))
    }

    fn limit(&mut self, dim: Dim, (low, high): Span) {
        self.octagon.limit(dim.into(), high);
        self.octagon.limit(-Signed::from(dim), -low);
    }

    fn span(&self, terms: &[(Dim, i128)]) -> Span {
        let form = Linear { terms: terms.to_vec(), constant: 0 };
        (-upper(&self.octagon, &self.facts, &form.negated()), upper(&self.octagon, &self.facts, &form))
    }

    fn constrain(&mut self, form: &Linear) {
        let mut form = form.clone();
        form.constant = -(-form.constant).over(linear::reduce(&mut form.terms));
        if upper(&self.octagon, &self.facts, &form.negated()) < 0 {
            return self.octagon.clear();
        }
        // Where `form <= 0`, a part of it is at most what the part exceeds it by.
        let bound = |octagon: &Octagon<i128>, part: &[(Dim, i128)]| {
            let weight = part.iter().map(|term| term.1.abs()).min()?;
            let terms = part.iter().map(|&(dim, coefficient)| (dim, coefficient.signum() * weight)).collect();
            Some(plain_upper(octagon, &Linear { terms, constant: 0 }.minus(&form)?).over(weight))
        };
        for (index, &x) in form.terms.iter().enumerate() {
            self.octagon.limit(signed(x), bound(&self.octagon, &[x]).unwrap_or(INFINITE));
            for &y in &form.terms[..index] {
                let sum = bound(&self.octagon, &[y, x]).unwrap_or(INFINITE);
                if is_octagonal(&form) || sum < self.octagon.upper_sum(signed(x), signed(y)) {
                    self.octagon.relate(signed(x), signed(y), sum);
                }
            }
        }
        if !is_octagonal(&form)
            && !self.facts.iter().any(|fact| fact.terms == form.terms && fact.constant >= form.constant)
        {
            self.facts.retain(|fact| fact.terms != form.terms);
            self.facts.push(Rc::new(form));
            self.facts.drain(..self.facts.len().saturating_sub(MAX_FACTS));
        }
    }

    fn assign(&mut self, assignments: &[(Dim, Linear)]) {
        for (index, (dim, form)) in assignments.iter().enumerate() {
            for (x, form) in [(Signed::from(*dim), form.clone()), (-Signed::from(*dim), form.negated())] {
                let mut operands: Vec<Signed> = form.terms.iter().map(|&term| signed(term)).collect();
                // A fact relates the operands to dimensions that the octagon may not.
                for fact in self.facts.iter().filter(|fact| fact.terms.iter().any(|&term| form_has(&form, term))) {
                    let more: Vec<_> =
                        fact.terms.iter().map(|&term| -signed(term)).filter(|y| !operands.contains(y)).collect();
                    operands.extend(more);
                }
                self.octagon.assign(x, &operands, |octagon, other| {
                    let Some(other) = other else { return upper(octagon, &self.facts, &form) };
                    let assigned = assignments[..index].iter().find(|earlier| earlier.0 == other.dim);
                    let other_form = assigned.map_or_else(|| Linear::of(other.dim), |earlier| earlier.1.clone());
                    let sum = form.combine(1, &other_form, if other.negative { -1 } else { 1 });
                    sum.map_or(INFINITE, |sum| upper(octagon, &self.facts, &sum))
                });
            }
        }
    }

    fn companions(&self, keep: &dyn Fn(Dim) -> bool) -> Vec<Dim> {
        self.facts.iter().filter(|fact| fact.dims().any(keep)).flat_map(|fact| fact.dims()).collect()
    }

    fn retain(&mut self, keep: &dyn Fn(Dim) -> bool) {
        self.octagon.retain(keep);
        self.facts.retain(|fact| fact.dims().all(keep));
    }

    fn settle(&mut self) {
        self.octagon.settle();
    }

    fn constraints(&self) -> Vec<Linear> {
        let limits = self.octagon.nodes.iter().map(|(&x, node)| (vec![term(x)], node.upper));
        let relations = self.octagon.relations().map(|(x, y, bound)| (vec![term(x), term(y)], bound));
        let finite = limits.chain(relations).filter(|&(_, bound)| bound < INFINITE);
        let facts = self.facts.iter().map(|fact| Linear::clone(fact));
        finite.map(|(terms, bound)| Linear { terms, constant: -bound }).chain(facts).collect()
    }
}

impl IntegerOctagon {
    fn implies(&self, fact: &Linear) -> bool {
        self.octagon.empty || upper(&self.octagon, &self.facts, fact) <= 0
    }

    fn facts_true_of(&self, other: &Self) -> impl Iterator<Item = Rc<Linear>> {
        let tracked = |fact: &Linear| other.octagon.empty || fact.dims().all(|dim| other.octagon.tracks(dim));
        self.facts.iter().filter(move |fact| !self.octagon.empty && tracked(fact) && other.implies(fact)).cloned()
    }
}

impl Lattice for IntegerOctagon {
    fn is_bottom(&self) -> bool {
        self.octagon.empty
    }

    fn leq(&self, other: &Self) -> bool {
        self.octagon.leq(&other.octagon) && other.facts.iter().all(|fact| self.implies(fact))
    }

    fn join(&self, other: &Self) -> Self {
        let mut facts: Vec<_> = self.facts_true_of(other).collect();
        let more: Vec<_> = other.facts_true_of(self).filter(|fact| !facts.contains(fact)).collect();
        facts.extend(more);
        facts.truncate(MAX_FACTS);
        IntegerOctagon { octagon: self.octagon.join(&other.octagon), facts }
    }

    fn meet(&self, other: &Self) -> Self {
        let more = other.facts.iter().filter(|fact| !self.facts.contains(fact));
        let facts = self.facts.iter().chain(more).take(MAX_FACTS).cloned().collect();
        IntegerOctagon { octagon: self.octagon.meet(&other.octagon), facts }
    }

    fn widen(&self, newer: &Self, thresholds: &Thresholds) -> Self {
        if self.octagon.empty {
            return newer.clone();
        }
        IntegerOctagon {
            octagon: self.octagon.widen(&newer.octagon, thresholds),
            facts: self.facts_true_of(newer).collect(),
        }
    }
}

fn upper(octagon: &Octagon<i128>, facts: &[Rc<Linear>], form: &Linear) -> i128 {
    let mut best = plain_upper(octagon, form);
    for fact in facts {
        for &(dim, theirs) in fact.terms.iter().filter(|&&term| form_has(form, term)) {
            let own = linear::coefficient(&form.terms, dim);
            if let Some(rest) = form.combine(theirs.abs(), fact, -own.abs()) {
                best = best.min(plain_upper(octagon, &rest).over(theirs.abs()));
            }
        }
    }
    best
}

fn plain_upper(octagon: &Octagon<i128>, form: &Linear) -> i128 {
    let weighted = |&term: &(Dim, i128)| Weighted { of: signed(term), low: term.1.abs(), high: term.1.abs() };
    octagon.upper_total(form.terms.iter().map(weighted).collect()).add_up(form.constant)
}

/// Whether the form has a term of this dimension and sign.
fn form_has(form: &Linear, (dim, coefficient): (Dim, i128)) -> bool {
    linear::coefficient(&form.terms, dim).signum() == coefficient.signum()
}

fn is_octagonal(form: &Linear) -> bool {
    form.terms.len() <= 2 && form.terms.iter().all(|term| term.1.abs() == 1)
}

fn signed((dim, coefficient): (Dim, i128)) -> Signed {
    Signed { dim, negative: coefficient < 0 }
}

fn term(x: Signed) -> (Dim, i128) {
    (x.dim, if x.negative { -1 } else { 1 })
}
