//! Runs woken constraints through the rules and the propagators until nothing is left to do.

use crate::propagate::{Folded, Site};
use crate::rules::{Action, Matched, RULES, RuleKind, head_of};
use crate::store::{Fact, Step};
use crate::{Conflict, Node, Solver, Term};
use domains::patterns::Domain;
use ir::Type;

/// The most work of one run. What is then left undone costs strength, not soundness.
const WORK_PER_RUN: u64 = 2_000_000;

impl Solver {
    pub(crate) fn run_agenda(&mut self) -> Step {
        let limit = self.work + WORK_PER_RUN;
        while self.work < limit {
            if let Some(fact) = self.store.told.pop_front() {
                self.activate_fact(fact)?;
            } else if let Some((term, is_reshaped)) = self.store.next_woken() {
                self.activate_term(term, is_reshaped)?;
            } else {
                break;
            }
        }
        Ok(())
    }

    /// Runs the rules that cost too much for every change.
    pub(crate) fn run_whole_rules(&mut self) -> Step {
        for (row, rule) in RULES.iter().enumerate() {
            if let Action::Whole(apply) = rule.action {
                self.change(|solver| solver.fire(row, apply).map(drop))?;
            }
        }
        Ok(())
    }

    fn activate_fact(&mut self, fact: Fact) -> Step {
        self.work += 2;
        let fact = Fact { a: self.store.root(fact.a), b: self.store.root(fact.b), ..fact };
        for (row, rule) in RULES.iter().enumerate() {
            let Action::Order(apply) = rule.action else { continue };
            if self.fire(row, |solver| apply(solver, fact))? {
                break;
            }
        }
        Ok(())
    }

    fn activate_term(&mut self, term: Term, is_reshaped: bool) -> Step {
        let head = head_of(self.terms.node(term));
        if head == 0 || self.store.cell(term).is_removed {
            return Ok(());
        }
        self.work += 2;
        for (row, rule) in RULES.iter().enumerate() {
            let apply = match rule.action {
                Action::Shape(heads, apply) if heads & head != 0 && is_reshaped => apply,
                Action::Change(heads, apply) if heads & head != 0 => apply,
                _ => continue,
            };
            if self.fire(row, |solver| apply(solver, term))? {
                self.store.remove(term);
                return Ok(());
            }
        }
        self.propagate(term)
    }

    /// Tries a rule, and says whether it removes the active constraint.
    fn fire(&mut self, row: usize, apply: impl FnOnce(&mut Solver) -> Matched) -> Matched {
        let before = self.store.changes;
        let removes = apply(self).map(|matched| matched && RULES[row].kind != RuleKind::Propagation);
        self.fired[row] += u64::from(removes != Ok(false) || self.store.changes != before);
        removes
    }

    fn propagate(&mut self, term: Term) -> Step {
        let node = self.terms.node(term);
        let (mut operands, mut types, mut domains) = ([term; 3], [Type::BOOL; 3], [Domain::empty(1); 3]);
        let mut count = 0;
        for operand in node.operands() {
            (operands[count], types[count]) = (operand, self.terms.type_of(operand));
            domains[count] = *self.store.domain(operand);
            count += 1;
        }
        let (mut result, result_type) = (*self.store.domain(term), self.terms.type_of(term));
        let same = count == 2 && types[0] == types[1] && self.store.same(operands[0], operands[1]);
        let (types, rule) = (&types[..count], explanation(node, types[0]));
        let mut site = Site { node, result_type, types, result: &mut result, operands: &mut domains[..count], same };
        self.work += if result_type.is_float() { 30 } else { 4 };
        site.propagate().map_err(|_| Conflict { rule })?;
        if self.is_labelling
            && let Some(Folded::OnThisHost(bits)) = site.fold()
        {
            self.is_exhaustive = false;
            self.store.fix(term, bits, rule)?;
        }
        self.store.narrow(term, &result, rule)?;
        operands
            .iter()
            .zip(&domains)
            .take(count)
            .try_for_each(|(&operand, kept)| self.store.narrow(operand, kept, rule))
    }
}

fn explanation(node: &Node, operand: Type) -> &'static str {
    match node {
        Node::Compare(..) => "no value in range satisfies the comparison",
        Node::Math(..) => "the value is outside the range of the math function",
        Node::Overflows(..) => "the ranges decide whether the arithmetic overflows",
        Node::Convert(..) => "no value in range converts to the result",
        Node::Select(..) => "neither choice has the value",
        _ if operand == Type::BOOL => "the conditions contradict each other",
        _ if operand.is_float() => "no floats in range round to the result",
        _ => "no integers with these ranges and bits give the result",
    }
}
