//! Single perturbed runs: what happens in one, and the command that makes it again.

use std::path::Path;
use std::sync::Arc;

use exec::Interpreter;
use ir::{Diagnostic, Op, Phase, Type};
use perturb::{Case, Inputs, Reason};
use report::perturbation::{self as shown, Replayed};
use report::{Execution, show};
use resume::{Ending, Experiment, Oracle, Rerunner, Run};
use serde_json::Value;
use subject::{Perturbable, Point, PointValue, Scalar};

use super::Perturbing;
use super::inputs::located;
use super::options::{Source, Spot};
use crate::analysis::execution;
use crate::findings::shown_path;

pub struct Cases<'a> {
    pub perturbing: &'a Perturbing<'a>,
    pub experiment: &'a Experiment,
    pub points: &'a [Point],
    pub inputs: &'a Inputs,
}

/// A command refers to a longer input, where it can.
const MOST_IN_A_COMMAND: usize = 200;
const MOST_IN_A_REPORT: usize = 20_000;

impl Cases<'_> {
    pub fn run(&self, rerunner: &mut Rerunner, point: usize, Case { input, evaluation }: Case) -> Replayed {
        let (subject, reference) = (&self.experiment.subject, &self.inputs.references[input]);
        let ending = rerunner.run(reference, Run { point, evaluation });
        let (stop, words) = (rerunner.executor().stop(), rerunner.executor().words());
        let has_returned = stop.stack.is_empty() || stop.phase == Phase::Verdict && ending == Ending::Wrong;
        let unperturbed = execution(subject, &reference.cells, &reference.words, true);
        let perturbed =
            Execution { input: unperturbed.input.clone(), ..execution(subject, &reference.cells, words, has_returned) };
        let difference = has_returned.then(|| first_difference(&unperturbed, &perturbed)).flatten();
        let why = || located(subject, &stop);
        let (ending, message) = match (ending, difference) {
            (Ending::Correct, None) => (shown::Ending::Correct, "the outputs are the same".to_owned()),
            (Ending::Correct, Some(it)) => (shown::Ending::Correct, format!("{it}, which the oracle accepts")),
            (Ending::Wrong, Some(it)) if stop.stack.is_empty() => (shown::Ending::Wrong, it),
            (Ending::Wrong, None) if stop.stack.is_empty() => (shown::Ending::Wrong, "the outputs differ".to_owned()),
            (Ending::Wrong, Some(it)) => (shown::Ending::Wrong, format!("{it}, and {}", why())),
            (Ending::Wrong, None) => (shown::Ending::Wrong, why()),
            (Ending::Crashed, _) if stop.kind.is_none() => (shown::Ending::Crashed, format!("stops: {}", why())),
            (Ending::Crashed, _) => (shown::Ending::Crashed, why()),
            (Ending::Hung, _) => {
                let (limit, steps) = (reference.step_limit(), reference.steps);
                (shown::Ending::Hung, format!("still runs after {limit} steps, where {steps} were enough"))
            }
        };
        let text = unperturbed.input.to_string();
        let input_shown = if text.len() > MOST_IN_A_REPORT { Value::Null } else { unperturbed.input.clone() };
        let replay = self.command(text, self.inputs.numbers.get(input).copied(), point, evaluation + 1);
        let case = shown::Case { input: input_shown, evaluation: evaluation + 1, ending, message, replay };
        Replayed { case, value: Value::Null, unperturbed, perturbed }
    }

    pub fn reason(&self, rerunner: &mut Rerunner, point: usize, reason: Reason) -> shown::Reason {
        let failing = reason.witness.map(|(reference, evaluation)| {
            // A fresh input has no number, so its command spells it out.
            let mut inputs = Inputs::default();
            inputs.references.push(reference);
            Cases { inputs: &inputs, ..*self }.run(rerunner, point, Case { input: 0, evaluation }).case
        });
        shown::Reason { kind: reason.kind.name().to_owned(), evidence: reason.evidence, failing }
    }

    fn command(&self, input: String, number: Option<usize>, point: usize, evaluation: u64) -> String {
        let Perturbing { options, source, limits, replay, .. } = self.perturbing;
        let oracle = if self.experiment.oracle == Oracle::Same { "same" } else { "contract" };
        let mut words = vec![("--model", options.model.to_string()), ("--oracle", oracle.to_owned())];
        let seed = ("--seed", limits.seed.unwrap_or(0).to_string());
        match (source, number.map(|number| ("--pick", number.to_string()))) {
            _ if input.len() <= MOST_IN_A_COMMAND || options.input.is_some() => words.push(("--input", input)),
            (Source::File(path), Some(pick)) if path.is_file() => {
                words.extend([("--inputs", file_argument(path)), pick]);
            }
            (Source::Generated(_), Some(pick)) => words.extend([("--inputs", pick.1.clone()), seed, pick]),
            _ => words.push(("--input", input)),
        }
        words.extend([("--point", spot_of(self.points, point).to_string()), ("--evaluation", evaluation.to_string())]);
        replay.command_of("perturb", words)
    }
}

/// What an evaluation gives unperturbed. Null if it comes too late for the interpreter.
pub fn value_of(
    Perturbable { subject, points, .. }: &Perturbable,
    cells: &[u64],
    point: usize,
    evaluation: u64,
) -> Value {
    let (point, mut count, mut found) = (&points[point], 0, None);
    let mut interpreter = Interpreter::new(Arc::new(subject.program.clone()), subject.entry, subject.word_count);
    interpreter.run_observed(cells, &mut |step| {
        if step.phase == Phase::Subject && matches!(step.inst.op, Op::Call { callee, .. } if callee == point.marker) {
            found = found.or((count == evaluation).then(|| step.results[0]));
            count += 1;
        }
    });
    found.map_or(Value::Null, |(ty, bits)| match point.value {
        PointValue::Boolean => (bits != 0).into(),
        PointValue::Float => if ty == Type::F32 { Scalar::F32 } else { Scalar::F64 }.to_json(bits as u64),
        PointValue::Integer { signed, bits: width @ ..=64 } => Scalar::Int { bits: width, signed }.to_json(bits as u64),
        PointValue::Integer { signed: true, .. } => ty.signed(bits).to_string().into(),
        PointValue::Integer { .. } => bits.to_string().into(),
    })
}

/// A file may have a name such as `all` or `20`.
fn file_argument(path: &Path) -> String {
    let name = shown_path(path);
    if matches!(name.parse(), Ok(Source::File(_))) && !name.starts_with('-') { name } else { format!("./{name}") }
}

/// It names the file only where points are in several.
fn spot_of(points: &[Point], index: usize) -> Spot {
    let Point { ref file, line, column, .. } = points[index];
    let file = if points.iter().all(|point| point.file == *file) { String::new() } else { shown_path(file) };
    let mut spot = Spot { file: file.into(), line, column, depth: 0 };
    let depth = starting_at(points, &spot).take_while(|&other| other < index).count();
    spot.depth = depth;
    spot
}

fn starting_at(points: &[Point], spot: &Spot) -> impl Iterator<Item = usize> {
    let file = spot.file.strip_prefix(".").unwrap_or(&spot.file);
    let starts_there = move |it: &Point| (it.line, it.column) == (spot.line, spot.column) && it.file.ends_with(file);
    (0..points.len()).filter(move |&index| starts_there(&points[index]))
}

pub fn find_point(points: &[Point], spot: &Spot) -> Result<usize, Diagnostic> {
    starting_at(points, spot).nth(spot.depth).ok_or_else(|| {
        let on_line = (0..points.len()).filter(|&index| points[index].line == spot.line);
        let known: Vec<String> = on_line.map(|k| format!("{} `{}`", spot_of(points, k), points[k].text)).collect();
        let help = match known.is_empty() {
            true => "without --point, `perturb` lists them".to_owned(),
            false => format!("on that line are {}", known.join(", ")),
        };
        Diagnostic::new(format!("this model has no point at {spot}")).help(help)
    })
}

fn first_difference(expected: &Execution, actual: &Execution) -> Option<String> {
    let outputs = expected.outputs.iter().zip(actual.outputs.values()).map(|((name, a), b)| (name.as_str(), a, b));
    let mut all = [("result", &expected.result, &actual.result)].into_iter().chain(outputs);
    all.find_map(|(name, expected, actual)| difference(name, expected, actual))
}

fn difference(name: &str, expected: &Value, actual: &Value) -> Option<String> {
    match (expected, actual) {
        (Value::Array(expected), Value::Array(actual)) if expected.len() == actual.len() => {
            expected.iter().zip(actual).enumerate().find_map(|(k, (a, b))| difference(&format!("{name}[{k}]"), a, b))
        }
        (Value::Object(expected), Value::Object(actual)) if expected.keys().eq(actual.keys()) => {
            expected.iter().zip(actual.values()).find_map(|((key, a), b)| difference(&format!("{name}.{key}"), a, b))
        }
        // As values, the two zeros are equal.
        _ if expected == actual && expected.as_f64().map(f64::to_bits) == actual.as_f64().map(f64::to_bits) => None,
        _ if name == "result" => Some(format!("returns {}, not {}", show(actual), show(expected))),
        _ => Some(format!("`{name}` is {}, not {}", show(actual), show(expected))),
    }
}
