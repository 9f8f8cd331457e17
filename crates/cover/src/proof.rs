//! Proves that no call which `requires` admits can reach a mark, unless it faults first.
//!
//! The harness's inputs are only some of those calls, so the proof is made on a general form of the program: any
//! arguments, any memory, any outside world.

mod encode;
mod facts;
mod general;
mod loops;
mod memory;
mod reason;
mod refute;

use std::time::Instant;

use ir::{BinaryOp, ProbeId};
use rustc_hash::FxHashSet;
use solve::smt::{Smt, SmtLimit};
use solve::{Answer, ArrayNode, Model, Node, Solver, Term, Terms};
use subject::{Cell, Subject};

use crate::Effort;
use encode::Encoding;
use facts::{Origin, Point};
use general::General;
use refute::Refuter;

/// A fact with more operations than this that are hard for an SMT solver is left out of the first query.
const MOST_HARD_OPERATIONS: usize = 1;
/// How many queries may go into a shorter reason, once an SMT solver has found a proof.
const MOST_QUERIES_FOR_REASON: usize = 8;

pub struct Prover {
    general: General,
    encoding: Encoding,
    solver: Solver,
    cells: Vec<Cell>,
    has_invariants: bool,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Verdict {
    /// Why it is, for a person.
    Infeasible(String),
    /// Input cells that should reach the mark. They may lie outside the cells' bounds, and the run may fault later.
    Candidate(Vec<u64>),
    /// Why there is no proof.
    Open(String),
}

impl Prover {
    /// `subject` is marked, and not simplified.
    pub fn new(subject: &Subject) -> Prover {
        let (general, mut solver) = (general::generalise(subject), Solver::new(0));
        let encoding = encode::encode(&mut solver.terms, &general, subject.function, &subject.allowed);
        Prover { general, encoding, solver, cells: subject.cells.clone(), has_invariants: false }
    }

    pub fn decide(&mut self, mark: ProbeId, effort: &Effort, smt: Option<&mut Smt>) -> Verdict {
        let Encoding { facts, marks, escapes, .. } = &mut self.encoding;
        let ways: Vec<Point> =
            marks.get(&mark).into_iter().flatten().copied().chain(escapes.iter().map(|it| it.0)).collect();
        if ways.is_empty() {
            return Verdict::Infeasible(self.why_absent(mark).into());
        }
        let target = facts.join(&mut self.solver.terms, &ways);
        let points = facts.between(Point::START, target);
        if let Some(reason) = self.refute(mark, &points, effort) {
            return Verdict::Infeasible(reason);
        }
        if !self.has_invariants && !self.encoding.invariants.is_empty() {
            self.has_invariants = refute::settle_invariants(&mut self.solver, &mut self.encoding, effort);
            if let Some(reason) = self.refute(mark, &points, effort) {
                return Verdict::Infeasible(reason);
            }
        }
        if effort.is_late() {
            return Verdict::Open("time ran out".into());
        }
        let points: Vec<Point> = points.into_iter().filter(|&point| self.encoding.facts.is_usable(point)).collect();
        match (self.refuter(effort).solve(&points, effort.work / 2), smt) {
            (Answer::Unsat, _) => {
                let is_refuted = |this: &mut Self, rest: &[Point]| {
                    matches!(this.refuter(effort).solve(rest, effort.work / 16), Answer::Unsat)
                };
                Verdict::Infeasible(self.explain(mark, points, effort, is_refuted))
            }
            (Answer::Sat(model), _) => self.possible(&points, &model),
            (Answer::Unknown, Some(smt)) => self.ask(smt, mark, points, effort),
            (Answer::Unknown, None) => Verdict::Open("no proof was found without an SMT solver".into()),
        }
    }

    fn why_absent(&self, mark: ProbeId) -> &'static str {
        let probes = &self.general.program.probes;
        let is_tested = self.encoding.marks.keys().any(|&other| probes[other].at == probes[mark].at);
        if is_tested { "the condition is constant" } else { "the condition is in code that never runs" }
    }

    fn refuter<'a>(&'a mut self, effort: &'a Effort) -> Refuter<'a> {
        Refuter { solver: &mut self.solver, facts: &self.encoding.facts, effort }
    }

    fn refute(&mut self, mark: ProbeId, points: &[Point], effort: &Effort) -> Option<String> {
        let work = [0, effort.work / 4].into_iter().find(|&work| self.refuter(effort).refutes(points, work))?;
        Some(self.explain(mark, points.to_vec(), effort, |this, rest| this.refuter(effort).refutes(rest, work / 4)))
    }

    /// Drops the facts that the proof can do without, and names the others.
    fn explain(
        &mut self,
        mark: ProbeId,
        mut points: Vec<Point>,
        effort: &Effort,
        mut is_refuted: impl FnMut(&mut Self, &[Point]) -> bool,
    ) -> String {
        let own = points.last().copied().filter(|&last| self.encoding.facts[last].origin == Origin::Branch);
        let mut spare: Vec<Point> = points.iter().copied().filter(|&point| Some(point) != own).collect();
        // A reason that does without checks and joins is the plainer one.
        spare.sort_by_key(|&point| self.encoding.facts[point].origin == Origin::Branch);
        let (mut pending, limit) = (vec![&spare[..]], self.solver.work().saturating_add(effort.work));
        while let Some(group) = pending.pop().filter(|_| !effort.is_late() && self.solver.work() <= limit) {
            let rest: Vec<Point> = points.iter().copied().filter(|point| !group.contains(point)).collect();
            if !group.is_empty() && is_refuted(self, &rest) {
                points = rest;
            } else if group.len() > 1 {
                let (first, second) = group.split_at(group.len() / 2);
                pending.extend([second, first]);
            }
        }
        points.retain(|&point| Some(point) != own && self.encoding.facts.is_usable(point));
        reason::explain(&self.general, &self.encoding.facts, &points, self.general.program.probes[mark].at)
    }

    fn ask(&mut self, smt: &mut Smt, mark: ProbeId, points: Vec<Point>, effort: &Effort) -> Verdict {
        smt.stop_on(effort.interrupt.clone());
        let name = smt.name();
        let mut check = |this: &Self, points: &[Point], share: u32| {
            let time = effort.deadline.map(|deadline| deadline.saturating_duration_since(Instant::now()) / share);
            smt.check(
                &this.solver.terms,
                &this.conditions(points),
                SmtLimit { time, work: effort.work / u64::from(share) },
            )
        };
        let is_easy = |&point: &Point| {
            let parts = subterms(&self.solver.terms, &self.conditions(&[point]));
            Some(&point) == points.last()
                || parts.iter().filter(|&&part| is_hard(&self.solver.terms, part)).count() <= MOST_HARD_OPERATIONS
        };
        let easy: Vec<Point> = points.iter().copied().filter(is_easy).collect();
        let proof = if easy.len() < points.len() && matches!(check(self, &easy, 2), Answer::Unsat) {
            easy
        } else {
            match check(self, &points, 1) {
                Answer::Unsat => points,
                Answer::Sat(model) => return self.possible(&points, &model),
                Answer::Unknown => return Verdict::Open(format!("{name} found neither a proof nor an input")),
            }
        };
        let mut queries = 0..MOST_QUERIES_FOR_REASON;
        let is_refuted = |this: &mut Self, rest: &[Point]| {
            queries.next().is_some() && matches!(check(this, rest, 16), Answer::Unsat)
        };
        Verdict::Infeasible(format!("{}, by {name}", self.explain(mark, proof, effort, is_refuted)))
    }

    fn conditions(&self, points: &[Point]) -> Vec<Term> {
        points.iter().map(|&point| self.encoding.facts[point].holds).collect()
    }

    /// The facts can hold. That shows a way to the mark only if they speak of nothing but input cells.
    fn possible(&self, points: &[Point], model: &Model) -> Verdict {
        let (terms, Encoding { cells, escapes, .. }) = (&self.solver.terms, &self.encoding);
        if let Some((_, why)) = escapes.first() {
            return Verdict::Open(format!("the function {why}"));
        }
        let is_free = |term: &Term| matches!(terms.node(*term), Node::Unknown(_)) && !cells.contains_key(term);
        if subterms(terms, &self.conditions(points)).iter().any(is_free) {
            return Verdict::Open(
                "it depends on a loop, a call or memory in a way that the proof does not follow".into(),
            );
        }
        let mut input: Vec<u64> = self.cells.iter().map(plain_value).collect();
        for unknown in subterms(terms, &self.conditions(points)) {
            if let Some(&cell) = cells.get(&unknown) {
                input[cell] = model.value(terms, unknown) as u64;
            }
        }
        Verdict::Candidate(input)
    }
}

/// Zero, if the cell admits it.
fn plain_value(cell: &Cell) -> u64 {
    let has_zero = cell.scalar.number(cell.low) <= 0.0 && cell.scalar.number(cell.high) >= 0.0;
    cell.choices.first().copied().unwrap_or(if has_zero { 0 } else { cell.low })
}

fn subterms(terms: &Terms, roots: &[Term]) -> FxHashSet<Term> {
    let (mut pending, mut seen) = (roots.to_vec(), FxHashSet::default());
    while let Some(term) = pending.pop() {
        if seen.insert(term) {
            pending.extend(terms.node(term).operands());
        }
    }
    seen
}

fn is_hard(terms: &Terms, term: Term) -> bool {
    use BinaryOp::*;
    match *terms.node(term) {
        Node::Binary(op, ..) => matches!(op, FAdd | FSub | FMul | FDiv | SDiv | UDiv | SRem | URem),
        Node::Read(array, _) => matches!(terms.array_node(array), ArrayNode::Table(_)),
        Node::Unary(ir::UnaryOp::Sqrt, _) | Node::Math(..) => true,
        _ => false,
    }
}
