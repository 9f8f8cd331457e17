//! What `requires` leaves of each input's range.
//!
//! A condition is evaluated on intervals. An end of a range is cut off as far as the condition is false for all of the
//! piece, which bisection finds. So every operator needs a forward rule only, and rounding needs no care.

mod formula;

use contract::{IntRange, Kind, RealFn, Relation, Term, Ty};
use ir::{SourceType, SourceTypes, Type, UnaryOp};
use subject::Scalar;

use crate::path::{Path, Step};
pub use formula::Premise;
use formula::{Formula, Instance, Span};

/// Each round carries a bound one link further along a chain.
const MAX_ROUNDS: usize = 24;

pub struct Bounds {
    conditions: Vec<Term>,
    formulas: Vec<Formula>,
    /// The numbers that are named by fixed paths.
    paths: Vec<Path>,
    spans: Vec<Span>,
    /// The reads that are compared with an infinity.
    infinite: Vec<Path>,
    /// The types that are `float`.
    singles: Vec<ir::TypeId>,
    /// The last item's range, which is likely to be the next one's.
    hint: Option<IntRange>,
}

impl Bounds {
    /// Fails with the index of a condition that leaves no input.
    pub fn new<'a>(conditions: impl Iterator<Item = &'a Term>, types: &SourceTypes) -> Result<Bounds, usize> {
        let conditions: Vec<Term> = conditions.cloned().collect();
        let mut infinite = Vec::new();
        conditions.iter().for_each(|term| term.visit(&mut |part| infinite.extend(compared_with_infinity(part))));
        let singles = types.iter().filter(|(_, ty)| **ty == SourceType::Float(Type::F32)).map(|(id, _)| id).collect();
        let (formulas, paths, spans) = Default::default();
        let mut bounds = Bounds { conditions: Vec::new(), formulas, paths, spans, infinite, singles, hint: None };
        bounds.formulas = conditions.iter().map(|term| bounds.formula(term)).collect();
        bounds.conditions = conditions;
        bounds.propagate().map(|()| bounds)
    }

    /// The values of an integer term.
    pub fn range(&mut self, term: &Term) -> IntRange {
        self.formula(term).integer(&self.spans)
    }

    /// The value of an integer term, if the numbers that `value_at` gives settle it.
    pub fn evaluate(&mut self, term: &Term, value_at: &dyn Fn(&Path) -> Option<i128>) -> Option<i128> {
        let formula = self.formula(term);
        let given = |(path, span): (&Path, &Span)| match value_at(path).filter(|_| span.float.is_none()) {
            Some(value) => Span { ranks: IntRange::point(value), ..*span },
            None => *span,
        };
        let range = formula.integer(&self.paths.iter().zip(&self.spans).map(given).collect::<Vec<_>>());
        (range.low == range.high).then_some(range.low)
    }

    /// Adds a comparison of an integer term with a limit, unless no input would be left. Says whether it did.
    pub fn restrict(&mut self, term: &Term, relation: Relation, limit: i128) -> bool {
        let formula = self.formula(&Term::compare(relation, term.clone(), Term::int(limit)));
        self.formulas.push(formula);
        let before = self.spans.clone();
        let is_possible = self.propagate().is_ok();
        if !is_possible {
            self.formulas.pop();
            self.spans = before;
        }
        is_possible
    }

    /// The bits of the least and the greatest value of the number at a fixed path, given the premises.
    pub fn of_cell(&mut self, path: &Path, scalar: Scalar, premises: &[Premise]) -> (u64, u64) {
        let span = self.span_at(path, self.whole(path, scalar), premises);
        (span.bits(span.ranks.low, scalar), span.bits(span.ranks.high, scalar))
    }

    /// What is left of the values of the integer at a fixed path, given the premises.
    pub fn of_integer(&mut self, path: &Path, whole: IntRange, premises: &[Premise]) -> IntRange {
        self.span_at(path, Span { ranks: whole, float: None }, premises).ranks.meet(whole).unwrap_or(whole)
    }

    fn span_at(&mut self, path: &Path, whole: Span, premises: &[Premise]) -> Span {
        let span = self.paths.iter().position(|other| other == path).map_or(whole, |index| self.spans[index]);
        if premises.is_empty() && !path.steps.iter().any(|step| matches!(step, Step::Index(_))) {
            return span;
        }
        self.narrow_item(path, span, premises).unwrap_or(span)
    }

    /// Applies each condition with its quantified variables set to choose this item.
    fn narrow_item(&mut self, path: &Path, span: Span, premises: &[Premise]) -> Option<Span> {
        let item = self.spans.len();
        let mut formulas = Vec::new();
        for condition in &self.conditions {
            let mut choices = Vec::new();
            condition.visit(&mut |part| {
                let choice = read_path(part).filter(|other| other.overlaps(path)).map(|other| choice(&other, path));
                choices.extend(choice.filter(|choice| !choices.contains(choice)));
            });
            for bound in &choices {
                let variable =
                    |read: &Path| if read == path { Some(item) } else { self.paths.iter().position(|p| p == read) };
                formulas.push(Formula::new(condition, &Instance { bound, premises, variable: &variable }));
            }
        }
        if formulas.is_empty() {
            return None;
        }
        let mut spans = [&self.spans[..], &[span]].concat();
        let may_hold = |spans: &[Span]| formulas.iter().all(|formula| formula.may_hold(spans));
        shave(&mut spans, item, self.hint, &may_hold)?;
        self.hint = Some(spans[item].ranks);
        Some(spans[item])
    }

    fn whole(&self, path: &Path, scalar: Scalar) -> Span {
        match scalar {
            Scalar::Bool => Span { ranks: IntRange::BOOL, float: None },
            Scalar::Int { bits, signed } => Span { ranks: IntRange::of_type(bits, signed), float: None },
            _ => Span::of_float(scalar.ty(), self.infinite.iter().any(|other| other.overlaps(path))),
        }
    }

    /// Compiles a term, and starts to keep track of the numbers that it reads.
    fn formula(&mut self, term: &Term) -> Formula {
        term.visit(&mut |part| {
            let Some(path) = read_path(part).filter(|path| path.is_fixed() && !self.paths.contains(path)) else {
                return;
            };
            let is_single = matches!(part.operands[0].ty, Ty::Place(ty) if self.singles.contains(&ty));
            self.spans.push(match part.ty {
                Ty::Int(ranks) => Span { ranks, float: None },
                _ => self.whole(&path, if is_single { Scalar::F32 } else { Scalar::F64 }),
            });
            self.paths.push(path);
        });
        let variable = |path: &Path| self.paths.iter().position(|other| other == path);
        Formula::new(term, &Instance { bound: &[], premises: &[], variable: &variable })
    }

    fn propagate(&mut self) -> Result<(), usize> {
        for _ in 0..MAX_ROUNDS {
            let before = self.spans.clone();
            for (index, formula) in self.formulas.iter().enumerate() {
                if !formula.may_hold(&self.spans) {
                    return Err(index);
                }
                for variable in formula.variables() {
                    shave(&mut self.spans, variable, None, &|spans| formula.may_hold(spans)).ok_or(index)?;
                }
            }
            if self.spans == before {
                break;
            }
        }
        Ok(())
    }
}

/// Cuts both ends off one span, as far as `may_hold` is false of them. `None` if nothing is left.
fn shave(spans: &mut [Span], index: usize, hint: Option<IntRange>, may_hold: &dyn Fn(&[Span]) -> bool) -> Option<()> {
    let IntRange { low, high } = spans[index].ranks;
    let mut holds_in = |low, high| {
        spans[index].ranks = IntRange { low, high };
        may_hold(spans)
    };
    let low = first(low, high, hint.map(|hint| hint.low), |end| holds_in(low, end))?;
    // `!` reverses the order, and cannot overflow.
    let high = !first(!high, !low, hint.map(|hint| !hint.high), |end| holds_in(!end, high))?;
    spans[index].ranks = IntRange { low, high };
    Some(())
}

/// A value in `low ..= high` that passes the test, and is `low` or follows one that does not.
fn first(low: i128, high: i128, hint: Option<i128>, mut test: impl FnMut(i128) -> bool) -> Option<i128> {
    if test(low) {
        return Some(low);
    }
    if let Some(hint) = hint.filter(|&hint| low < hint && hint <= high && test(hint) && !test(hint - 1)) {
        return Some(hint);
    }
    let (mut fails, mut passes) = (low, test(high).then_some(high)?);
    while fails.abs_diff(passes) > 1 {
        let middle = fails.midpoint(passes);
        if test(middle) { passes = middle } else { fails = middle }
    }
    Some(passes)
}

/// The path of the number that a term reads.
fn read_path(term: &Term) -> Option<Path> {
    if term.kind == Kind::Variant {
        return Some(Path::of_place(&term.operands[0])?.then(Step::variant()));
    }
    let reads_number = term.kind == Kind::Read && matches!(term.ty, Ty::Int(_) | Ty::Real);
    if reads_number { Path::of_place(&term.operands[0]) } else { None }
}

/// The values of the quantified variables in `pattern` that make it `path`.
fn choice(pattern: &Path, path: &Path) -> Vec<(usize, u64)> {
    let value = |pair| if let (&Step::Bound(id), &Step::Index(index)) = pair { Some((id, index)) } else { None };
    pattern.steps.iter().zip(&path.steps).filter_map(value).collect()
}

fn compared_with_infinity(term: &Term) -> Option<Path> {
    let (Kind::Compare(_), [left, right]) = (&term.kind, &term.operands[..]) else { return None };
    let is_infinite = |side: &Term| matches!(side.kind, Kind::Real(value) if value.is_infinite());
    let other = if is_infinite(left) { right } else { is_infinite(right).then_some(left)? };
    match other.kind {
        Kind::Math { function: RealFn::Unary(UnaryOp::FAbs), .. } => read_path(&other.operands[0]),
        _ => read_path(other),
    }
}
