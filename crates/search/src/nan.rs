//! Notices a NaN among the outputs, and traces it to the operation that made it.

use exec::{Executor, Outcome, Step, Stop};
use ir::{BinaryOp, FaultKind, Loc, Op, Phase, Type, UnaryOp};
use rustc_hash::FxHashSet;
use subject::{Scalar, Subject};

use crate::{Failure, Session, Spent, returns_error_code};

/// Decides which NaNs are followed on the interpreter: the first few, those on new paths, and then a trickle.
pub(crate) struct NanWatch {
    is_allowed: bool,
    count: u64,
    paths: FxHashSet<(u64, Outcome)>,
}

impl NanWatch {
    pub(crate) fn new(subject: &Subject) -> NanWatch {
        NanWatch { is_allowed: subject.allowed.contains(&FaultKind::Nan), count: 0, paths: FxHashSet::default() }
    }
}

/// An operation that gave a NaN though none went in.
struct Origin {
    stack: Vec<Loc>,
    /// The computation, or none for a constant.
    computation: Option<String>,
}

/// A NaN keeps its payload through arithmetic, so its origin's number can ride in these top bits, which a `float` has too.
const TAG_BITS: u32 = 12;
const MOST_TAGS: usize = (1 << TAG_BITS) - 1;

impl Session<'_> {
    /// Whether the last run, which got as far as its outputs, has a NaN among them and only finite inputs.
    #[inline]
    pub(crate) fn returned_nan(&self, point: &[u64]) -> bool {
        let words = self.last().words();
        let mut is_finite = true;
        first_nan(self.subject, point, words).is_some() && {
            for (_, shape) in &self.subject.inputs {
                shape.for_each_leaf(point, words, &mut |cell, scalar| {
                    is_finite &= scalar.number(point[cell]).is_finite()
                });
            }
            is_finite
        }
    }

    pub(crate) fn is_nan_worth_following(&mut self, outcome: Outcome) -> bool {
        let path = self.last().path();
        let Some(watch) = self.sightings.as_mut().map(|sightings| &mut sightings.nan) else { return false };
        watch.count += 1;
        let is_new_path = watch.paths.len() < 128 && watch.paths.insert((path, outcome));
        !watch.is_allowed && (is_new_path || watch.count <= 32 || watch.count % 1024 == 0)
    }

    /// The finding for the last run's NaN. It is an error if it broke a contract. One that is written on purpose beside an
    /// error code is none.
    pub(crate) fn nan_failure(&mut self, point: &[u64], broken: Option<&Stop>) -> Result<Option<Failure>, Spent> {
        let (subject, mut origins) = (self.subject, Vec::new());
        let (_, interpreter) = self.interpret(point, &mut |step| tag_new_nan(step, &mut origins))?;
        let tag = first_nan(subject, point, interpreter.words())
            .map(|(scalar, bits)| (u128::from(bits) >> tag_shift(scalar.ty())) as usize & MOST_TAGS);
        let origin = tag.and_then(|tag| origins.get(tag.checked_sub(1)?)).or(origins.last());
        let (stack, mut message) = match origin {
            Some(Origin { stack, computation: Some(text) }) => {
                (stack.clone(), format!("{text} is NaN, which reaches the output"))
            }
            _ if broken.is_none() && returns_error_code(subject, interpreter.words()) => return Ok(None),
            // Returning NaN on purpose is one habit, however many lines have it.
            _ => (vec![subject.at], "the output is a NaN that the code spells out".to_owned()),
        };
        if let Some(broken) = broken {
            message = format!("{message}, and so {}", broken.message);
        }
        let stop = Stop { kind: Some(FaultKind::Nan), message, stack, ..Stop::default() };
        let broken_clause = broken.map(|broken| self.blame(broken));
        Ok(Some(Failure { broken_clause, ..self.failure(point, stop, broken.is_some()) }))
    }
}

#[inline]
fn first_nan(subject: &Subject, point: &[u64], words: &[u64]) -> Option<(Scalar, u64)> {
    let mut found = None;
    for shape in subject.result.iter().chain(subject.effects.iter().map(|(_, shape)| shape)) {
        shape.for_each_output(point, words, &mut |word, scalar| {
            if scalar.is_float() && scalar.number(words[word]).is_nan() {
                found.get_or_insert((scalar, words[word]));
            }
        });
    }
    found
}

fn tag_shift(ty: Type) -> u32 {
    (if ty == Type::F32 { 22 } else { 51 }) - TAG_BITS
}

fn tag_new_nan(step: &mut Step, origins: &mut Vec<Origin>) {
    let is_nan = |&(ty, bits): &(Type, u128)| ty.is_float() && ty.float(bits).is_nan();
    let is_new = step.inst.op.is_pure() && step.results.iter().any(is_nan) && !step.operands.iter().any(is_nan);
    if is_new && step.phase == Phase::Subject && origins.len() < MOST_TAGS {
        origins.push(Origin { stack: step.stack(), computation: describe(&step.inst.op, step.operands) });
        let (ty, bits) = &mut step.results[0];
        *bits = *bits & !((MOST_TAGS as u128) << tag_shift(*ty)) | (origins.len() as u128) << tag_shift(*ty);
    }
}

fn describe(op: &Op, operands: &[(Type, u128)]) -> Option<String> {
    let show = |&(ty, bits): &(Type, u128)| match ty {
        Type::F32 => format!("{:?}", ty.float(bits) as f32),
        Type::F64 => format!("{:?}", ty.float(bits)),
        _ => ty.signed(bits).to_string(),
    };
    let operands: Vec<String> = operands.iter().map(show).collect();
    Some(match op {
        Op::Binary(BinaryOp::FAdd, ..) => operands.join(" + "),
        Op::Binary(BinaryOp::FSub, ..) => operands.join(" - "),
        Op::Binary(BinaryOp::FMul, ..) => operands.join(" * "),
        Op::Binary(BinaryOp::FDiv, ..) => operands.join(" / "),
        Op::Unary(UnaryOp::Sqrt, _) => format!("sqrt({})", operands[0]),
        Op::Math(function, _) => format!("{}({})", function.name(), operands.join(", ")),
        _ => return None,
    })
}
