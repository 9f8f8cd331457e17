//! Shows with our own solver that facts cannot hold together, by cases where control has joined.

use ir::Type;
use solve::{Answer, Node, Solver};

use super::encode::Encoding;
use super::facts::{Facts, Origin, Point};
use crate::Effort;

const DEEPEST_SPLIT: usize = 48;
/// The most work for one way into a loop's header.
const WORK_PER_ARRIVAL: u64 = 3000;

pub struct Refuter<'a> {
    pub solver: &'a mut Solver,
    pub facts: &'a Facts,
    pub effort: &'a Effort,
}

impl Refuter<'_> {
    /// With no `work`, it only propagates.
    pub fn refutes(&mut self, points: &[Point], work: u64) -> bool {
        self.solver.push();
        let is_refuted = self.conflicts(points) || {
            let (joins, limit) = (self.joins(points), self.solver.work().saturating_add(work));
            // One join often settles it, however many come after it.
            joins.iter().rev().any(|&join| self.splits(&[join], limit, 0)) || self.splits(&joins, limit, 0)
        };
        self.solver.pop();
        is_refuted
    }

    pub fn solve(&mut self, points: &[Point], work: u64) -> Answer {
        self.solver.push();
        let answer = if self.conflicts(points) { Answer::Unsat } else { self.solver.solve(work) };
        self.solver.pop();
        answer
    }

    fn conflicts(&mut self, points: &[Point]) -> bool {
        let mut usable = points.iter().filter(|&&point| self.facts.is_usable(point));
        usable.any(|&point| self.solver.assume(self.facts[point].holds).is_err())
    }

    fn joins(&self, points: &[Point]) -> Vec<Point> {
        points.iter().copied().filter(|&point| matches!(self.facts[point].origin, Origin::Join(_))).collect()
    }

    /// Whether every way through the joins conflicts. It goes backward, from the last.
    fn splits(&mut self, joins: &[Point], limit: u64, depth: usize) -> bool {
        let Some((&last, earlier)) = joins.split_last().filter(|_| depth < DEEPEST_SPLIT) else { return false };
        self.facts.cases(last).iter().all(|case| {
            if self.solver.work() >= limit || self.effort.is_late() {
                return false;
            }
            self.solver.push();
            let is_refuted =
                self.conflicts(case) || self.splits(&[earlier, &self.joins(case)].concat(), limit, depth + 1);
            self.solver.pop();
            is_refuted
        })
    }
}

/// Believes every guess, then drops those that the others do not keep true, until the rest hold by induction.
/// Says whether it got so far; if not, it believes none.
pub fn settle_invariants(solver: &mut Solver, encoding: &mut Encoding, effort: &Effort) -> bool {
    let Encoding { facts, invariants, .. } = encoding;
    let believe = |facts: &mut Facts, fact: Point, is_believed| facts[fact].origin = Origin::Invariant { is_believed };
    invariants.iter().for_each(|invariant| believe(facts, invariant.fact, true));
    let (limit, mut is_settled) = (solver.work().saturating_add(effort.work), false);
    while !std::mem::replace(&mut is_settled, true) {
        for invariant in invariants.iter() {
            if effort.is_late() || solver.work() > limit {
                invariants.iter().for_each(|invariant| believe(facts, invariant.fact, false));
                return false;
            }
            let is_broken = facts.is_usable(invariant.fact)
                && invariant.arrivals.iter().any(|&(point, value)| {
                    let breaks = Node::Compare(invariant.predicate.negated(), value, invariant.bound);
                    let breaks = solver.terms.term(breaks, Type::BOOL);
                    solver.push();
                    let is_kept = solver.assume(breaks).is_err()
                        || Refuter { solver, facts, effort }
                            .refutes(&facts.between(Point::START, point), WORK_PER_ARRIVAL);
                    solver.pop();
                    !is_kept
                });
            if is_broken {
                believe(facts, invariant.fact, false);
                is_settled = false;
            }
        }
    }
    true
}
