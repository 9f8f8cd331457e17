//! The order, join, meet and widening of polyhedra.
//!
//! The join is not the convex hull. It bounds each side's constraints over both, and adds the equalities that both
//! satisfy (Karr, "Affine relationships among variables of a program", 1976) and the inversions of pairs of constraints
//! (Sankaranarayanan et al., "Efficient strongly relational polyhedral analysis", 2006).

use std::collections::{BTreeMap, BTreeSet};

use domains::{Lattice, Thresholds};

use super::{Oracle, Polyhedron, complexity, is_octagonal};
use crate::linear::{self, Dim, INFINITE, Linear, Terms};
use crate::store::{Bound, Store, UNBOUNDED};

/// How many constraints that move each way are paired, and how many of the results are tried.
const MAX_MOVED: usize = 16;
const MAX_INVERSIONS: usize = 20;
const MAX_EQUALITIES: usize = 32;
const MAX_STRIDE: u128 = 4096;
/// After so many widenings no new constraint is taken up, so that they end.
const INVENTIVE_WIDENINGS: u8 = 8;
/// After so many, only what both sides have noted is kept, since a linear program may give up.
const PATIENT_WIDENINGS: u8 = 16;

/// Terms, with their greatest value on each side of a join.
struct Template {
    terms: Terms,
    left: i128,
    right: i128,
    /// Whether it is fixed on one side and near that on the other, as a counter is in the first rounds of a loop.
    is_counter: bool,
}

impl Lattice for Polyhedron {
    fn is_bottom(&self) -> bool {
        self.empty
    }

    fn leq(&self, other: &Self) -> bool {
        let mut oracle = Oracle::new(self);
        let implied = |form: &Linear| {
            self.noted_upper(&form.terms) <= -form.constant || oracle.upper(&form.terms) <= -form.constant
        };
        !other.empty && other.constraints().iter().all(implied) || oracle.is_empty()
    }

    fn join(&self, other: &Self) -> Self {
        let (mut left, mut right) = (Oracle::new(self), Oracle::new(other));
        if left.is_empty() {
            return other.clone();
        } else if right.is_empty() {
            return self.clone();
        }
        let mut joined = self.unconstrained_with(other);
        let mut templates = Vec::new();
        for terms in joined.directions([self, other]) {
            let noted = (self.noted_upper(&terms), other.noted_upper(&terms));
            let (left, right) =
                if noted.0 == noted.1 && terms.len() > 1 { noted } else { (left.upper(&terms), right.upper(&terms)) };
            joined.bound(terms.clone(), (-INFINITE, left.max(right)));
            let is_telling = terms.len() > 1 || joined.assigned.contains(&terms[0].0.pending(false));
            if left != right && left.max(right) < INFINITE && is_telling {
                let is_fixed = |side: &Self, upper: i128| side.noted_upper(&linear::negated(&terms)) == -upper;
                let is_counter = left.abs_diff(right) <= MAX_STRIDE && (is_fixed(self, left) || is_fixed(other, right));
                templates.push(Template { terms, left, right, is_counter });
            }
        }
        for equality in common_equalities(self.equalities(other), other.equalities(self)) {
            joined.add_equality(&equality);
        }
        joined.add_inversions(templates, |terms| left.upper(terms).max(right.upper(terms)));
        joined.trim();
        joined
    }

    fn meet(&self, other: &Self) -> Self {
        let mut met = self.clone();
        met.empty |= other.empty;
        other.limits.iter().for_each(|(&dim, &span)| met.limit(dim, span));
        other.rows.iter().for_each(|(row, &span)| met.bound(row.to_vec(), span));
        met.empty = Oracle::new(&met).is_empty();
        met
    }

    /// Keeps the constraints that have not grown. A limit that grows is dropped, since the ranges beside the relations
    /// have thresholds of their own.
    fn widen(&self, newer: &Self, thresholds: &Thresholds) -> Self {
        let (mut before, mut after) = (Oracle::new(self), Oracle::new(newer));
        if before.is_empty() {
            return Polyhedron { widenings: self.widenings, ..newer.clone() };
        } else if after.is_empty() {
            return self.clone();
        }
        let mut wide = Polyhedron { widenings: self.widenings.saturating_add(1), ..self.unconstrained_with(newer) };
        let joined = if self.widenings < INVENTIVE_WIDENINGS { self.join(newer) } else { Polyhedron::default() };
        for terms in wide.directions([self, &joined]) {
            let noted = self.noted_upper(&terms);
            let old = if noted < INFINITE { noted } else { before.upper(&terms) };
            let new = match newer.noted_upper(&terms) {
                new if new <= old || self.widenings >= PATIENT_WIDENINGS => new,
                _ => after.upper(&terms),
            };
            if new <= old {
                wide.bound(terms, (-INFINITE, old));
            } else if terms.len() > 1 && (is_octagonal(&terms) || noted < INFINITE && complexity(&terms).0 <= 4) {
                wide.bound(terms, (-INFINITE, new.widened(self.widenings, thresholds)));
            }
        }
        wide
    }
}

impl Polyhedron {
    /// Tracks what both track.
    fn unconstrained_with(&self, other: &Self) -> Self {
        let shared = self.limits.keys().filter(|dim| other.limits.contains_key(dim));
        let limits = shared.map(|&dim| (dim, UNBOUNDED)).collect();
        Polyhedron {
            limits,
            assigned: &self.assigned | &other.assigned,
            widenings: self.widenings.max(other.widenings),
            ..Polyhedron::default()
        }
    }

    /// The terms, over the dimensions of `self`, that either source bounds from above.
    fn directions(&self, sources: [&Self; 2]) -> BTreeSet<Terms> {
        let constraints = sources.into_iter().flat_map(Store::constraints);
        constraints
            .filter(|form| form.dims().all(|dim| self.limits.contains_key(&dim)))
            .map(|form| form.terms)
            .collect()
    }

    /// Forms that are 0, but for constants that the other side shares.
    fn equalities(&self, other: &Self) -> Vec<Linear> {
        let rows = self.rows.iter().map(|(row, &span)| (row.to_vec(), span));
        let limits =
            self.limits.iter().rev().filter(|&(&dim, &span)| other.limits(dim).is_some_and(|theirs| theirs != span));
        let exact = rows.chain(limits.map(|(&dim, &span)| (vec![(dim, 1)], span))).filter(|(_, span)| span.0 == span.1);
        exact.map(|(terms, span)| Linear { terms, constant: -span.0 }).take(MAX_EQUALITIES).collect()
    }

    /// Where one template rises from left to right and another falls, some positive combination of them does neither.
    fn add_inversions(&mut self, mut templates: Vec<Template>, mut upper: impl FnMut(&Terms) -> i128) {
        templates.sort_by_key(|template| complexity(&template.terms));
        let moved = |rises: bool| templates.iter().filter(move |t| (t.left < t.right) == rises).take(MAX_MOVED);
        let mut found: Vec<Linear> =
            moved(true).flat_map(|up| moved(false).filter_map(move |down| inversion(up, down))).collect();
        found.retain(|form| form.terms.len() > 1 && self.noted_upper(&form.terms) > -form.constant);
        found.sort_by(|a, b| {
            (complexity(&a.terms), &a.terms, b.constant).cmp(&(complexity(&b.terms), &b.terms, a.constant))
        });
        found.dedup_by(|later, first| later.terms == first.terms);
        let mut oracle = Oracle::new(self);
        let news =
            found.into_iter().filter(|form| is_octagonal(&form.terms) || oracle.upper(&form.terms) > -form.constant);
        let mut news: Vec<Linear> = news.take(MAX_INVERSIONS).collect();
        // The templates' bounds were rounded to integers, which the order cannot repeat for their combination.
        news.iter_mut().for_each(|form| form.constant = -upper(&form.terms));
        news.iter().for_each(|form| self.add(form));
        news.retain(|form| !is_octagonal(&form.terms));
        self.drop_implied(news);
    }
}

fn inversion(up: &Template, down: &Template) -> Option<Linear> {
    let (rise, fall) = (up.right.checked_sub(up.left)?, down.left.checked_sub(down.right)?);
    let mut terms = linear::combine(&up.terms, fall, &down.terms, rise)?;
    let bound = linear::dot(up.left, fall, down.left, rise)?.over(linear::reduce(&mut terms));
    (up.is_counter || down.is_counter || is_octagonal(&terms)).then_some(Linear { terms, constant: -bound })
}

/// Spans the intersection of two spaces of forms, by Zassenhaus's method.
fn common_equalities(left: Vec<Linear>, right: Vec<Linear>) -> Vec<Linear> {
    let leading = |form: &Linear| match form.terms.first() {
        Some(&(dim, coefficient)) => Some((Some(dim), coefficient)),
        None => (form.constant != 0).then_some((None, form.constant)),
    };
    // Each is a sum of forms of both sides, with the part that comes from the left.
    let mut echelon: BTreeMap<Option<Dim>, (i128, Linear, Linear)> = BTreeMap::new();
    let mut reduce = |(mut sum, mut part): (Linear, Linear)| {
        while let Some((column, own)) = leading(&sum) {
            let Some((theirs, other_sum, other_part)) = echelon.get(&column) else {
                echelon.insert(column, (own, sum, part));
                return None;
            };
            let divisor = domains::gcd(own, *theirs);
            let (a, b) = (theirs / divisor, -own / divisor);
            (sum, part) = (sum.combine(a, other_sum, b)?, part.combine(a, other_part, b)?);
        }
        Some(part)
    };
    let pairs = left
        .into_iter()
        .map(|form| (form.clone(), form))
        .chain(right.into_iter().map(|form| (form, Linear::default())));
    pairs.filter_map(&mut reduce).collect()
}
