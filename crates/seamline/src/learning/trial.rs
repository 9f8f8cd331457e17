//! A function and its contract, as a problem for the learner.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use formula::{Answer, Expr, Sphere};
use learn::{Input, Outcome, Problem};
use report::{Finding, LeastMargin};
use search::Budget;

use super::axes::{Inputs, Outputs};
use super::reals::Reals;
use super::{Executed, Referee, Runner, is_final};

pub struct Trial<'a, 'j> {
    pub inputs: Inputs,
    pub outputs: Outputs<'j>,
    /// One for each cause.
    pub findings: Vec<Finding>,
    /// Of each run, in order.
    pub margins: Vec<f64>,
    pub least_margin: Option<LeastMargin>,
    /// If not by the contract, the learner looks for where its models disagree.
    pub is_guided: bool,
    reals: Option<Reals>,
    referee: &'a mut Referee<'j>,
    runner: &'a mut dyn Runner,
    /// Those of the last run, which supply what the model does not predict, such as an enum's variant.
    words: Vec<u64>,
    interrupt: Arc<AtomicBool>,
    is_stopped: bool,
}

impl<'a, 'j> Trial<'a, 'j> {
    pub fn new(referee: &'a mut Referee<'j>, runner: &'a mut dyn Runner, budget: &Budget) -> Trial<'a, 'j> {
        let judge = referee.judge;
        let (inputs, outputs) = (Inputs::new(judge, referee.session.space()), Outputs::new(&judge.subject));
        let specified = judge.subject.specification.as_ref();
        Trial {
            reals: specified.and_then(|it| Reals::new(it, &inputs, &outputs, budget.interrupt.clone())),
            inputs,
            outputs,
            findings: Vec::new(),
            margins: Vec::new(),
            least_margin: None,
            is_guided: true,
            referee,
            runner,
            words: vec![0; judge.subject.word_count],
            interrupt: budget.interrupt.clone(),
            is_stopped: false,
        }
    }

    pub fn special_input(&mut self) -> Vec<f64> {
        self.inputs.numbers(&self.referee.draw())
    }

    /// Whether a violation or the runner has ended it.
    pub fn is_over(&self) -> bool {
        self.is_stopped
    }

    fn measure(&mut self, cells: &[u64], words: &[u64]) -> f64 {
        // The greatest magnitude says only whether the contract holds, and is no distance.
        let margin = self.referee.margin(cells, words);
        if margin == f64::MIN {
            // No run that held was nearer than this one.
            self.least_margin = None;
        }
        let margin = if margin.abs() < f64::MAX { margin } else { f64::NAN };
        if margin.is_finite() && self.least_margin.as_ref().is_none_or(|least| margin < least.margin) {
            let input = self.referee.judge.subject.input_to_json(cells, words);
            self.least_margin = Some(LeastMargin { margin, input });
        }
        self.words.iter_mut().zip(words).for_each(|(kept, &word)| *kept = word);
        margin
    }

    fn keep(&mut self, finding: Finding) {
        let is_same = |known: &Finding| {
            (&known.kind, known.level, &known.place) == (&finding.kind, finding.level, &finding.place)
        };
        if !self.findings.iter().any(is_same) {
            self.findings.push(finding);
        }
    }
}

impl Problem for Trial<'_, '_> {
    fn inputs(&self) -> Vec<Input> {
        self.inputs.ranges()
    }

    fn admits(&mut self, input: &[f64]) -> bool {
        self.referee.admission(&self.inputs.cells(input)).is_some()
    }

    fn execute(&mut self, input: &[f64]) -> Option<Outcome> {
        let cells = self.inputs.cells(input);
        let may_run = !self.is_stopped && !self.interrupt.load(Ordering::Relaxed);
        let Some(Executed { words, finding }) = may_run.then(|| self.runner.execute(self.referee, &cells)).flatten()
        else {
            self.is_stopped = true;
            return None;
        };
        let margin = words.as_ref().map_or(f64::NAN, |words| self.measure(&cells, words));
        self.margins.push(margin);
        self.is_stopped = finding.as_ref().is_some_and(is_final);
        finding.into_iter().for_each(|finding| self.keep(finding));
        let outputs = words.map_or(Vec::new(), |words| self.outputs.numbers(&cells, &words));
        Some(Outcome { outputs, violated: self.is_stopped })
    }

    fn margin(&mut self, input: &[f64], outputs: &[f64]) -> f64 {
        if !self.is_guided {
            return f64::NAN;
        }
        self.outputs.write(outputs, &mut self.words);
        self.referee.margin(&self.inputs.cells(input), &self.words)
    }

    fn counterexample(&mut self, sphere: &Sphere, outputs: &[Expr], hard: bool) -> Answer {
        let reals = self.reals.as_mut().filter(|_| self.is_guided);
        reals.map_or(Answer::Unknown, |reals| reals.counterexample(sphere, outputs, hard))
    }

    fn repair(&mut self, input: &[f64]) -> Option<Vec<f64>> {
        let mended = self.inputs.numbers(&self.referee.mended(&self.inputs.cells(input))?);
        self.admits(&mended).then_some(mended)
    }
}
