//! Polyhedra (Cousot and Halbwachs, "Automatic discovery of linear restraints among variables of a program", 1978), as
//! constraints alone. All arithmetic is exact; a constraint whose numbers grow too large is dropped.

mod lattice;
mod oracle;

use std::collections::{BTreeMap, BTreeSet};
use std::rc::Rc;

use crate::linear::{self, Dim, INFINITE, Linear, Terms};
use crate::store::{Bound, Span, Store, UNBOUNDED};
use oracle::Oracle;

/// How many rows that share dimensions outlive a projection or a join.
const MAX_RELATED_ROWS: usize = 28;
/// In a larger group, rows that others imply are looked for.
const FEW_ROWS: usize = 10;
/// How many constraints of each sign are combined to eliminate a dimension.
const MAX_COMBINED: usize = 8;
const MAX_TERMS: usize = 8;
const MAX_COEFFICIENT: i128 = 1 << 40;

/// Two terms or more, without a common divisor, the first of them positive.
type Row = Rc<[(Dim, i128)]>;

#[derive(Clone, Debug, Default)]
pub struct Polyhedron {
    limits: BTreeMap<Dim, Span>,
    rows: BTreeMap<Row, Span>,
    /// The dimensions of the last assignment: those that a join should expect to move together.
    assigned: BTreeSet<Dim>,
    empty: bool,
    widenings: u8,
}

impl Store for Polyhedron {
    fn dims(&self) -> Vec<Dim> {
        self.limits.keys().copied().collect()
    }

    fn limits(&self, dim: Dim) -> Option<Span> {
        self.limits.get(&dim).copied()
    }

    fn limit(&mut self, dim: Dim, span: Span) {
        self.empty |= tighten(self.limits.entry(dim).or_insert(UNBOUNDED), span);
    }

    fn span(&self, terms: &[(Dim, i128)]) -> Span {
        let mut oracle = Oracle::new(self);
        (-oracle.upper(&linear::negated(terms)), oracle.upper(terms))
    }

    fn constrain(&mut self, form: &Linear) {
        self.add(form);
        self.empty = self.empty || Oracle::new(self).is_empty_around(&form.terms);
    }

    fn assign(&mut self, assignments: &[(Dim, Linear)]) {
        self.assigned = assignments.iter().map(|(dim, _)| dim.pending(false)).collect();
        for (dim, form) in assignments {
            self.limit(*dim, UNBOUNDED);
            if let Some(difference) = form.minus(&Linear::of(*dim)) {
                self.add_equality(&difference);
            }
        }
    }

    fn companions(&self, _: &dyn Fn(Dim) -> bool) -> Vec<Dim> {
        Vec::new()
    }

    fn retain(&mut self, keep: &dyn Fn(Dim) -> bool) {
        self.widenings = 0;
        // Equalities go first, as they lose nothing and add no rows.
        while let Some((dim, _)) = self
            .rows
            .iter()
            .flat_map(|(row, span)| row.iter().map(|&(dim, coefficient)| (dim, (span.0 != span.1, coefficient.abs()))))
            .filter(|&(dim, _)| !keep(dim))
            .min_by_key(|&(_, cost)| cost)
        {
            self.eliminate(dim);
        }
        self.limits.retain(|&dim, _| keep(dim));
        self.trim();
    }

    fn settle(&mut self) {
        while let Some(entry) = self.limits.last_entry().filter(|entry| entry.key().pending) {
            let (dim, span) = entry.remove_entry();
            self.limits.insert(dim.pending(false), span);
        }
        for (row, span) in self.take_rows(|row| row.iter().any(|term| term.0.pending)) {
            let mut terms: Terms = row.iter().map(|&(dim, coefficient)| (dim.pending(false), coefficient)).collect();
            terms.sort_unstable();
            self.bound(terms, span);
        }
    }

    fn constraints(&self) -> Vec<Linear> {
        let limits = self.limits.iter().flat_map(|(&dim, &span)| sides(&[(dim, 1)], span));
        limits.chain(self.rows.iter().flat_map(|(row, &span)| sides(row, span))).collect()
    }
}

impl Polyhedron {
    /// Adds `form <= 0`.
    fn add(&mut self, form: &Linear) {
        self.bound(form.terms.clone(), (-INFINITE, -form.constant));
    }

    fn add_equality(&mut self, form: &Linear) {
        self.bound(form.terms.clone(), (-form.constant, -form.constant));
    }

    fn bound(&mut self, mut terms: Terms, (low, high): Span) {
        let divisor = linear::reduce(&mut terms);
        let mut span = (-(-low).over(divisor), high.over(divisor));
        if terms.first().is_some_and(|term| term.1 < 0) {
            (terms, span) = (linear::negated(&terms), (-span.1, -span.0));
        }
        match terms[..] {
            [] => self.empty |= span.0 > 0 || span.1 < 0,
            [(dim, _)] => self.limit(dim, span),
            _ if span == UNBOUNDED || terms.len() > MAX_TERMS || largest_coefficient(&terms) > MAX_COEFFICIENT => {}
            _ => {
                terms.iter().for_each(|term| self.limit(term.0, UNBOUNDED));
                self.empty |= tighten(self.rows.entry(terms.into()).or_insert(UNBOUNDED), span);
            }
        }
    }

    /// The bound that is noted for exactly these terms.
    fn noted_upper(&self, terms: &[(Dim, i128)]) -> i128 {
        match terms {
            [(dim, 1)] => self.limits(*dim).map_or(INFINITE, |span| span.1),
            [(dim, -1)] => self.limits(*dim).map_or(INFINITE, |span| -span.0),
            [(_, ..=-1), ..] => self.rows.get(&linear::negated(terms)[..]).map_or(INFINITE, |span| -span.0),
            _ => self.rows.get(terms).map_or(INFINITE, |span| span.1),
        }
    }

    fn take_rows(&mut self, which: impl Fn(&Row) -> bool) -> Vec<(Row, Span)> {
        self.rows.extract_if(.., |row, _| which(row)).collect()
    }

    /// By substitution if an equality allows, and otherwise by Fourier and Motzkin's method.
    fn eliminate(&mut self, dim: Dim) {
        let mut rows = self.take_rows(|row| linear::coefficient(row, dim) != 0);
        rows.sort_by_key(|(row, _)| (linear::coefficient(row, dim).abs(), complexity(row)));
        let equality = rows.iter().position(|(_, span)| span.0 == span.1).map(|index| rows.remove(index));
        let forms = |rows: &[(Row, Span)]| rows.iter().flat_map(|(row, span)| sides(row, *span)).collect::<Vec<_>>();
        let (others, limits) = (forms(&rows), sides(&[(dim, 1)], self.limits.remove(&dim).unwrap_or(UNBOUNDED)));
        let of_sign = |forms: &[Linear], sign: i128| -> Vec<Linear> {
            forms.iter().filter(|form| linear::coefficient(&form.terms, dim).signum() == sign).cloned().collect()
        };
        let (pivots, most) = match equality {
            Some(equality) => (forms(&[equality]), usize::MAX),
            None => (others.clone(), MAX_COMBINED),
        };
        for sign in [1, -1] {
            let (others, limits) = (of_sign(&others, -sign), of_sign(&limits, -sign));
            for pivot in of_sign(&pivots, sign).iter().take(MAX_COMBINED) {
                others.iter().take(most).filter_map(|other| cancel(pivot, other, dim)).for_each(|sum| self.add(&sum));
                for sum in limits.iter().filter_map(|limit| cancel(pivot, limit, dim)) {
                    if self.rough_span(&sum.terms).1 > -sum.constant {
                        self.add(&sum);
                    }
                }
            }
        }
    }

    /// Keeps each group of related rows small: first without loss, then by dropping its most complex rows.
    fn trim(&mut self) {
        let mut seen = BTreeSet::new();
        while self.rows.len() > FEW_ROWS
            && let Some(start) = self.rows.keys().find(|row| !seen.contains(&row[0].0))
        {
            let (dims, mut group) = self.related_rows(start, usize::MAX);
            seen.extend(dims);
            if group.len() <= FEW_ROWS {
                continue;
            }
            group.sort_by_key(|(row, span)| (span.0 != span.1, complexity(row)));
            group.drain(oracle::MAX_ROWS.min(group.len())..).for_each(|(row, _)| _ = self.rows.remove(&row));
            let doubtful = group.iter().filter(|(row, span)| span.0 != span.1 && !is_octagonal(row));
            self.drop_implied(doubtful.flat_map(|(row, span)| sides(row, *span)).collect());
            group.retain(|(row, _)| self.rows.contains_key(row));
            group.iter().skip(MAX_RELATED_ROWS).for_each(|(row, _)| _ = self.rows.remove(row));
        }
    }

    /// Removes those of these constraints that the rest imply, the last first.
    fn drop_implied(&mut self, constraints: Vec<Linear>) {
        for form in constraints.iter().rev() {
            let flipped = form.terms[0].1 < 0;
            let row: Row = if flipped { linear::negated(&form.terms).into() } else { form.terms[..].into() };
            let Some(span) = self.rows.remove(&row) else { continue };
            let (rest, bound) = if flipped { ((-INFINITE, span.1), -span.0) } else { ((span.0, INFINITE), span.1) };
            self.bound(row.to_vec(), rest);
            if self.rough_span(&form.terms).1 > bound && Oracle::new(self).upper(&form.terms) > bound {
                self.rows.insert(row, span);
            }
        }
    }

    /// The dimensions and the rows that are connected to these terms, the nearest first.
    fn related_rows(&self, terms: &[(Dim, i128)], most: usize) -> (BTreeSet<Dim>, Vec<(Row, Span)>) {
        let mut dims: BTreeSet<Dim> = terms.iter().map(|term| term.0).collect();
        let (mut found, mut rest): (Vec<(Row, Span)>, Vec<_>) = (Vec::new(), self.rows.iter().collect());
        loop {
            let known = found.len();
            let near = rest.extract_if(.., |(row, _)| row.iter().any(|term| dims.contains(&term.0)));
            found.extend(near.take(most - known).map(|(row, &span)| (row.clone(), span)));
            if found.len() == known {
                return (dims, found);
            }
            dims.extend(found[known..].iter().flat_map(|(row, _)| row.iter().map(|term| term.0)));
        }
    }
}

/// Meets two spans, and says whether nothing is left.
fn tighten(span: &mut Span, by: Span) -> bool {
    *span = (span.0.max(by.0), span.1.min(by.1));
    span.0 > span.1
}

/// A span as forms that are at most 0.
fn sides(terms: &[(Dim, i128)], (low, high): Span) -> Vec<Linear> {
    let below = (low > -INFINITE).then(|| Linear { terms: linear::negated(terms), constant: low });
    let above = (high < INFINITE).then(|| Linear { terms: terms.to_vec(), constant: -high });
    below.into_iter().chain(above).collect()
}

/// The positive combination of two forms in which a dimension, of opposite signs in them, does not occur.
fn cancel(a: &Linear, b: &Linear, dim: Dim) -> Option<Linear> {
    a.combine(linear::coefficient(&b.terms, dim).abs(), b, linear::coefficient(&a.terms, dim).abs())
}

fn largest_coefficient(terms: &[(Dim, i128)]) -> i128 {
    terms.iter().map(|term| term.1.abs()).max().unwrap_or(0)
}

fn is_octagonal(terms: &[(Dim, i128)]) -> bool {
    terms.len() <= 2 && largest_coefficient(terms) == 1
}

/// Programs mostly need constraints with few terms, and with few coefficients other than 1.
fn complexity(terms: &[(Dim, i128)]) -> (usize, i128) {
    (terms.len() + terms.iter().filter(|term| term.1.abs() > 1).count(), largest_coefficient(terms))
}
