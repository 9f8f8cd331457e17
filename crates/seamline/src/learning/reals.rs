//! The contract as a formula over the learner's inputs and outputs, and the solver that decides it.

use std::cell::LazyCell;
use std::sync::Arc;
use std::sync::atomic::AtomicBool;

use formula::{Answer, Expr, Solver, Specification, Sphere};
use solve::smt::{Smt, SmtLimit};
use subject::Specified;

use super::axes::{Inputs, Outputs};

const WORK_IN_PROCESS: u64 = 20_000;
/// Counted work and no clock, so that a search asks for the same inputs when it is resumed.
const SOLVER_LIMIT: SmtLimit = SmtLimit { time: None, work: 500_000 };

pub struct Reals {
    specification: Specification,
    /// Looked for at the first hard question.
    solver: LazyCell<Option<Smt>>,
    interrupt: Arc<AtomicBool>,
}

impl Reals {
    /// None if the formula speaks of a number that the learner does not model.
    pub fn new(specified: &Specified, inputs: &Inputs, outputs: &Outputs, interrupt: Arc<AtomicBool>) -> Option<Reals> {
        let output = |&word: &usize| {
            let position = outputs.leaves.iter().position(|leaf| leaf.index == word)?;
            Some(Expr::Free(inputs.axes.len() + position))
        };
        let cells = specified.cells.iter().map(|&cell| inputs.expression(cell));
        let values: Vec<Expr> = cells.chain(specified.outputs.iter().map(output)).collect::<Option<_>>()?;
        let Specification { requires, ensures } = &specified.formula;
        let [requires, ensures] = [requires, ensures].map(|formula| formula.substitute(&|k| values[k].clone()));
        Some(Reals { specification: Specification { requires, ensures }, solver: LazyCell::new(Smt::find), interrupt })
    }

    pub fn counterexample(&mut self, sphere: &Sphere, outputs: &[Expr], is_hard: bool) -> Answer {
        let Reals { specification, solver, interrupt } = self;
        let mut ask = |script: &str, names: &[String]| match LazyCell::force_mut(solver) {
            Some(smt) => {
                smt.stop_on(interrupt.clone());
                smt.check_reals(script, names, SOLVER_LIMIT)
            }
            None => Answer::Unknown,
        };
        specification.counterexample(sphere, outputs, WORK_IN_PROCESS, is_hard.then_some(&mut ask as Solver))
    }
}
