//! `perturb` for one function.

mod cases;
mod given;
mod inputs;
mod options;

use std::time::Instant;

use front::{Options, Refusal};
use ir::Diagnostic;
use perturb::{Case, Extent, Plan, Reason, Study, Tally};
use report::Function;
use report::perturbation::{self as shown, Ending, Expression, Perturb};
use resume::{Experiment, Rerunner};
use search::Budget;
use subject::{Perturbable, Point, Shape, Wanted};

use crate::analysis::{describe, uncompiled};
use crate::arguments::Limits;
use crate::findings::{note, shown_path};
use crate::replay::Replay;
use crate::target::Target;
use cases::{Cases, find_point, value_of};
use given::Given;
use inputs::is_cut_off;
use options::{Mode, Spot};
pub use options::{Oracle, PerturbOptions, Source};

pub struct Perturbing<'a> {
    pub target: &'a Target<'a>,
    pub options: &'a PerturbOptions,
    /// From the options, or else from `seamline.toml`.
    pub source: Source,
    pub oracle: Option<Oracle>,
    pub limits: Limits,
    pub replay: &'a Replay<'a>,
    pub is_alone: bool,
    /// Is told how many runs of how many are done.
    pub progress: &'a (dyn Fn(u64, u64) + Sync),
}

const MOST_GIVEN_ANEW: usize = 512;

impl Perturbing<'_> {
    pub fn carry_out(&self, mut budget: Budget, entry: &mut Function) -> Result<(), Refusal> {
        let given = self.given().map_err(Refusal::Invalid)?;
        if given.is_some() || self.source == Source::All || self.options.pick.is_some() {
            budget.time = self.limits.time;
        }
        self.study(given, budget, entry)
    }

    fn study(&self, given: Option<Given>, budget: Budget, entry: &mut Function) -> Result<(), Refusal> {
        let (widest, model) = (given.as_ref().map(Given::widest), self.options.model);
        let options = Options { given: widest.as_ref(), earlier_calls: 0, ..self.target.options };
        let perturbable = self.target.project.perturbable(self.target.function, options, model.wanted())?;
        describe(&perturbable.subject, entry);
        let oracle = match self.oracle {
            Some(Oracle::Contract) => resume::Oracle::Contract,
            None if perturbable.has_postcondition => resume::Oracle::Contract,
            Some(Oracle::Same) | None => resume::Oracle::Same,
        };
        let experiment = &Experiment::new(&perturbable, model.change(), oracle);
        let rerunner = &mut Rerunner::new(experiment).map_err(uncompiled)?;
        let mode = match self.options.mode {
            Mode::Auto => perturb::Mode::Auto,
            Mode::Resume => perturb::Mode::Resume,
            Mode::Rerun => perturb::Mode::Rerun,
        };
        let plan = Plan { experiment, mode, budget: &budget, start: Instant::now(), progress: self.progress };
        let mut inputs = self.gather(&plan, rerunner, given.as_ref())?;
        // Outputs have more room where the inputs are known beforehand.
        if given.is_none() && inputs.references.len() <= MOST_GIVEN_ANEW && is_cut_off(experiment, &inputs) {
            return self.study(Some(Given::of(&experiment.subject, &inputs)), budget, entry);
        }
        self.account_for(&inputs, &experiment.subject, given.as_ref(), entry)?;
        if let Some(number) = self.options.pick.filter(|&number| !inputs.keep_only(number.get())) {
            return Err(Refusal::Invalid(Diagnostic::new(format!("there is no input {number} to pick"))));
        }
        let points = &perturbable.points[..];
        let perturb = match &self.options.point {
            Some(spot) => {
                let cases = Cases { perturbing: self, experiment, points, inputs: &inputs };
                self.replay_one(&perturbable, &cases, rerunner, spot).map_err(Refusal::Invalid)?
            }
            None => {
                let mut study = plan.study(inputs, rerunner);
                // Generated inputs are as good as each other, but the first of the user's stand for no others.
                if study.inputs.is_cut_short && !matches!(self.source, Source::Generated(_)) {
                    study.extent = Extent::Partial;
                }
                entry.notes.extend(self.caveat(&perturbable, experiment, &study).iter().map(note));
                entry.cut_short = study.extent != Extent::Exhaustive || study.inputs.is_cut_short;
                let cases = Cases { perturbing: self, experiment, points, inputs: &study.inputs };
                let reasons = plan.explain(&study, points, rerunner);
                self.summarise(&cases, rerunner, &study, reasons)
            }
        };
        (entry.runs, entry.perturb) = (perturb.counts.runs, Some(perturb));
        Ok(())
    }

    fn given(&self) -> Result<Option<Given>, Diagnostic> {
        let mut given = match (&self.options.input, &self.source) {
            (Some(input), _) => return Ok(Some(Given { path: None, inputs: vec![(1, input.clone())] })),
            (None, Source::File(path)) => Given::read(path)?,
            _ => return Ok(None),
        };
        if let Some(line) = self.options.pick {
            given.inputs.retain(|&(other, _)| other == line.get());
            if given.inputs.is_empty() {
                return Err(Diagnostic::new(format!("the file of --inputs has no input on line {line} to pick")));
            }
        }
        Ok(Some(given))
    }

    fn summarise(&self, cases: &Cases, rerunner: &mut Rerunner, study: &Study, reasons: Vec<Vec<Reason>>) -> Perturb {
        let counts = |counts: perturb::Counts, space: u64| {
            let perturb::Counts { correct, wrong, crashed, hung } = counts;
            let interval = (study.extent == Extent::Sample && counts.runs() > 0).then(|| counts.interval(space));
            shown::Counts { runs: counts.runs(), correct, wrong, crashed, hung, interval }
        };
        let space = study.tallies.iter().map(|tally| tally.evaluations).sum();
        let mut perturb =
            self.outline(cases, counts(study.tallies.iter().map(|tally| tally.counts).sum(), space), space);
        perturb.extent = match study.extent {
            Extent::Exhaustive => shown::Extent::Exhaustive,
            Extent::Sample => shown::Extent::Sample,
            Extent::Partial => shown::Extent::Partial,
        };
        for (index, ((point, tally), reasons)) in cases.points.iter().zip(&study.tallies).zip(reasons).enumerate() {
            let &Tally { evaluations, failing, .. } = tally;
            let (expression, counts) = (expression(point, evaluations), counts(tally.counts, evaluations));
            if counts.runs == 0 {
                perturb.untried.push(expression);
                continue;
            }
            let failing = failing.map(|case| cases.run(rerunner, index, case).case);
            perturb.points.push(shown::Point {
                expression,
                counts,
                class: counts.class(),
                reasons: reasons.into_iter().map(|reason| cases.reason(rerunner, index, reason)).collect(),
                failing,
            });
        }
        perturb
    }

    fn replay_one(
        &self,
        perturbable: &Perturbable,
        cases: &Cases,
        rerunner: &mut Rerunner,
        spot: &Spot,
    ) -> Result<Perturb, Diagnostic> {
        let (index, reference) = (find_point(cases.points, spot)?, &cases.inputs.references[0]);
        let expression = expression(&cases.points[index], reference.evaluations[index]);
        let evaluation = self.options.evaluation.map_or(0, |number| number.get() - 1);
        if evaluation >= expression.evaluations {
            let Expression { text, evaluations, .. } = expression;
            let message = format!("`{text}` has no evaluation {} on this input: it has {evaluations}", evaluation + 1);
            return Err(Diagnostic::new(message));
        }
        let value = value_of(perturbable, &reference.cells, index, evaluation);
        let replayed = shown::Replayed { value, ..cases.run(rerunner, index, Case { input: 0, evaluation }) };
        let [correct, wrong, crashed, hung] = [Ending::Correct, Ending::Wrong, Ending::Crashed, Ending::Hung]
            .map(|it| (it == replayed.case.ending).into());
        let counts = shown::Counts { runs: 1, correct, wrong, crashed, hung, interval: None };
        let failing = (correct == 0).then(|| replayed.case.clone());
        let point = shown::Point { expression, counts, class: counts.class(), reasons: Vec::new(), failing };
        let outline = self.outline(cases, counts, reference.evaluations.iter().sum());
        Ok(Perturb { points: vec![point], replayed: Some(replayed), ..outline })
    }

    /// The report without its points.
    fn outline(&self, cases: &Cases, counts: shown::Counts, space: u64) -> Perturb {
        let is_same = cases.experiment.oracle == resume::Oracle::Same;
        Perturb {
            model: self.options.model.to_string(),
            oracle: if is_same { shown::Oracle::Same } else { shown::Oracle::Contract },
            inputs: cases.inputs.references.len() as u64,
            left_out: cases.inputs.left_out_count,
            space,
            extent: shown::Extent::Partial,
            counts,
            points: Vec::new(),
            untried: Vec::new(),
            replayed: None,
        }
    }

    /// What could make the figures mislead.
    fn caveat(&self, perturbable: &Perturbable, experiment: &Experiment, study: &Study) -> Option<Diagnostic> {
        let (subject, name) = (&experiment.subject, &experiment.subject.name);
        let (message, help) = match experiment.oracle {
            _ if study.tallies.iter().all(|tally| tally.evaluations == 0) => {
                let (kind, help) = match self.options.model.wanted() {
                    Wanted::Integers => ("integer", "`--model negate` perturbs conditions, and `--model nudge` floats"),
                    Wanted::Booleans => ("boolean", "`--model plus-one` perturbs integers, and `--model nudge` floats"),
                    Wanted::Floats => {
                        ("float", "`--model plus-one` perturbs integers, and `--model negate` conditions")
                    }
                };
                (format!("`{name}` evaluates no {kind} expression"), help)
            }
            resume::Oracle::Contract if !perturbable.has_postcondition => (
                format!("`{name}` has no `ensures` or `approximates`, so each run that returns is correct"),
                "add one, or use `--oracle same`",
            ),
            resume::Oracle::Same if subject.result.is_none() && subject.effects.is_empty() => (
                format!("`{name}` has no output to compare, so each run that returns is correct"),
                "perturb a function that returns what this one does",
            ),
            resume::Oracle::Same if subject.result.as_ref().is_some_and(has_hidden_part) => (
                format!("`{name}` returns a pointer or an opaque value, which is not compared"),
                "add an `ensures` on `\\result`, or perturb a function that reads it",
            ),
            resume::Oracle::Same if is_cut_off(experiment, &study.inputs) => (
                format!("an output of `{name}` is so long that only its length and its first items are compared"),
                "an `ensures` sees all of it",
            ),
            _ => return None,
        };
        Some(Diagnostic::new(message).help(help))
    }
}

fn has_hidden_part(shape: &Shape) -> bool {
    match shape {
        Shape::Nothing => true,
        // There it stands for a variant with no fields.
        Shape::Choice { .. } => shape.parts().any(|part| *part != Shape::Nothing && has_hidden_part(part)),
        _ => shape.parts().any(has_hidden_part),
    }
}

fn expression(point: &Point, evaluations: u64) -> Expression {
    let Point { file, line, column, end_line, end_column, text, function, .. } = point.clone();
    Expression { file: shown_path(&file), line, column, end_line, end_column, text, function, evaluations }
}
