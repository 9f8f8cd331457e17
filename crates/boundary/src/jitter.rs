//! Measures how much of a result is rounding, by running the same path again with each rounded value one step off.
//! This is Monte Carlo arithmetic (Parker, 1997), with every decision held to its first outcome.

use exec::{Executor, Outcome, Step};
use ir::{BinaryOp, Conversion, MathFn, Op, Phase, Type, UnaryOp};
use rand::Rng as _;
use search::{Rng, Session, Spent};
use subject::Leaf;

use crate::shores::{Decision, Shore};

/// The largest changes that were seen.
#[derive(Clone, Copy, Default)]
pub struct Jitter {
    pub output: f64,
    /// Of the value that the decision is about.
    pub margin: f64,
}

const TRIALS: usize = 6;
/// Longer runs take the interpreter too long.
pub const MOST_STEPS: u64 = 5_000;

pub fn measure(session: &mut Session, shore: &Shore, decision: Decision, output: &Leaf) -> Result<Jitter, Spent> {
    let mut jitter = Jitter::default();
    session.run(&shore.point)?;
    if session.last().steps() > MOST_STEPS {
        return Ok(jitter);
    }
    let program = session.program.clone();
    let (mut rng, mut decided, mut first_margin) = (session.rng.clone(), Vec::new(), f64::NAN);
    for trial in 0..=TRIALS {
        let (mut next, mut occurrence, mut margin) = (0, 0, f64::NAN);
        let (outcome, interpreter) = session.interpret(&shore.point, &mut |step| match step.inst.op {
            Op::Probe { probe, .. } if probe == decision.probe => {
                if let (true, [.., (_, a), (_, b)]) = (occurrence == decision.occurrence, step.operands) {
                    margin = Decision::margin(&program.probes[probe], [*a as u64, *b as u64]);
                }
                occurrence += 1;
            }
            _ if step.phase != Phase::Subject || step.results.len() != 1 => {}
            Op::Math(MathFn::Fmod | MathFn::Remainder, _) if trial == 0 => decided.push(periods(step).to_bits().into()),
            Op::Math(MathFn::Fmod | MathFn::Remainder, _) => {
                decided.get(next).into_iter().for_each(|&first| hold_periods(step, f64::from_bits(first as u64)));
                next += 1;
                disturb(step, &mut rng);
            }
            _ if chosen_bits(step) != 0 && trial == 0 => decided.push(step.results[0].1),
            _ if chosen_bits(step) != 0 => {
                let (held, bits) = (chosen_bits(step), step.results[0].1);
                step.results[0].1 = decided.get(next).map_or(bits, |first| first & held | bits & !held);
                next += 1;
            }
            _ if trial > 0 => disturb(step, &mut rng),
            _ => {}
        })?;
        if trial == 0 {
            first_margin = margin;
        }
        let [before, after] =
            [&shore.words[..], interpreter.words()].map(|words| output.scalar.number(words[output.index]));
        if outcome == Outcome::Returned && after.is_finite() {
            jitter.output = jitter.output.max((after - before).abs());
            jitter.margin = jitter.margin.max((margin - first_margin).abs());
        }
    }
    Ok(jitter)
}

/// How many times a remainder has had its divisor taken off, which is a choice.
fn periods(step: &Step) -> f64 {
    let [dividend, divisor, rest] = [step.operands[0], step.operands[1], step.results[0]].map(|(ty, it)| ty.float(it));
    ((dividend - rest) / divisor).round()
}

fn hold_periods(step: &mut Step, held: f64) {
    let ((ty, rest), extra) = (step.results[0], periods(step) - held);
    if extra.abs() >= 1.0 {
        step.results[0].1 = ty.float_bits(ty.float(rest) + extra * ty.float(step.operands[1].1));
    }
}

/// The bits of a result that are a choice.
fn chosen_bits(step: &Step) -> u128 {
    match step.inst.op {
        Op::Binary(BinaryOp::CopySign, ..) => step.results[0].0.float_bits(-0.0),
        _ if is_discrete(step) => u128::MAX,
        _ => 0,
    }
}

/// Whether the instruction turns floats into a choice.
fn is_discrete(step: &Step) -> bool {
    match step.inst.op {
        Op::Unary(UnaryOp::Floor | UnaryOp::Ceil | UnaryOp::Trunc | UnaryOp::RoundEven, _) => true,
        Op::Math(MathFn::Round | MathFn::Logb, _) => true,
        ref op => op.is_pure() && !step.results[0].0.is_float() && step.operands.iter().any(|(ty, _)| ty.is_float()),
    }
}

fn disturb(step: &mut Step, rng: &mut Rng) {
    use BinaryOp::{FAdd, FDiv, FMul, FSub};
    let (ty, bits) = step.results[0];
    let (fraction_bits, value) = (if ty == Type::F32 { 23 } else { 52 }, ty.float(bits));
    if !ty.is_float() || !value.is_normal() {
        return;
    }
    // A value that does not fill its fraction was not rounded, as a rule.
    let is_rounded = bits.trailing_zeros() < fraction_bits / 3;
    let size = match step.inst.op {
        Op::Const(_) if ty == Type::F64 && is_float_literal(value) => 1 << 29,
        // Adding a number whose step is 1 is how code rounds to an integer on purpose.
        Op::Binary(FAdd | FSub, ..) if value.abs().log2().floor() == f64::from(fraction_bits) => 0,
        Op::Const(_)
        | Op::Load { .. }
        | Op::Binary(FAdd | FSub | FMul | FDiv, ..)
        | Op::Unary(UnaryOp::Sqrt, _)
        | Op::Convert(Conversion::FloatResize, _)
        | Op::Math(..) => u128::from(is_rounded),
        _ => 0,
    };
    step.results[0].1 = if rng.random() { bits + size } else { bits - size };
}

/// Whether a double is a decimal such as `0.1f`, which was rounded to a `float` first.
fn is_float_literal(value: f64) -> bool {
    let narrow = value as f32;
    f64::from(narrow) == value
        && format!("{value:.5e}").parse::<f64>().is_ok_and(|short| short != value && short as f32 == narrow)
}
