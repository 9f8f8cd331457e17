//! How far rounding may have moved a result: Monte Carlo arithmetic (Parker, 1997) on the operations that were inexact.
//! Unlike in `jitter`, decisions are free to flip, since `(int)p(x)` wobbles by 1 where `p(x)` does by its last bit.

use exec::{Executor, Outcome, Step};
use ir::{BinaryOp, Conversion, MathFn, Op, Phase, Type, UnaryOp};
use rand::{Rng as _, SeedableRng};
use search::{Rng, Session, Spent};
use subject::Leaf;

use crate::shores::Shore;

/// A search tries many pairs, so the disturbances must all but never cancel in every trial.
const TRIALS: usize = 20;
/// Longer runs take the interpreter too long. Each of their steps is taken to cost the result one rounding.
const MOST_STEPS: u64 = 20_000;

pub fn measure(session: &mut Session, shore: &Shore, output: &Leaf) -> Result<f64, Spent> {
    let before = output.scalar.number(shore.words[output.index]);
    session.run(&shore.point)?;
    let steps = session.last().steps();
    if steps > MOST_STEPS {
        let epsilon = match output.scalar.ty() {
            Type::F32 => f32::EPSILON.into(),
            Type::F64 => f64::EPSILON,
            _ => 0.0,
        };
        return Ok(if before.is_finite() { steps as f64 * epsilon * before.abs() } else { 0.0 });
    }
    // The same on every replay.
    let (mut rng, mut largest) = (Rng::seed_from_u64(0), 0.0f64);
    for _ in 0..TRIALS {
        let mut is_exact = true;
        let (outcome, interpreter) = session.interpret(&shore.point, &mut |step| {
            if step.phase == Phase::Subject && is_rounded(step) {
                let bits = &mut step.results[0].1;
                (*bits, is_exact) = (if rng.random() { *bits + 1 } else { *bits - 1 }, false);
            }
        })?;
        if is_exact {
            break;
        }
        let change = (output.scalar.number(interpreter.words()[output.index]) - before).abs();
        if outcome == Outcome::Returned && change.is_finite() {
            largest = largest.max(change);
        }
    }
    Ok(largest)
}

fn is_rounded(step: &Step) -> bool {
    use MathFn::{Fmax, Fmin, Fmod, FrexpFraction, Ldexp, Logb, Nextafter, Remainder, Round};
    let [(ty, bits)] = step.results[..] else { return false };
    if !ty.is_float() || !ty.float(bits).is_finite() || ty.float(bits) == 0.0 {
        return false;
    }
    let operand = |index: usize| step.operands[index].0.float(step.operands[index].1);
    let result = ty.float(bits);
    // Taking the larger term from a sum is exact (Dekker, 1971).
    let is_rounded_sum = |a: f64, b: f64| result - a != b || result - b != a;
    match step.inst.op {
        Op::Binary(BinaryOp::FAdd, ..) => is_rounded_sum(operand(0), operand(1)),
        Op::Binary(BinaryOp::FSub, ..) => is_rounded_sum(operand(0), -operand(1)),
        Op::Binary(BinaryOp::FMul, ..) => operand(0).mul_add(operand(1), -result) != 0.0,
        Op::Binary(BinaryOp::FDiv, ..) => result.mul_add(operand(1), -operand(0)) != 0.0,
        Op::Unary(UnaryOp::Sqrt, _) => result.mul_add(result, -operand(0)) != 0.0,
        Op::Convert(Conversion::FloatResize, _) => result != operand(0),
        Op::Math(Round | Logb | Fmin | Fmax | Fmod | Remainder | Nextafter | Ldexp | FrexpFraction, _) => false,
        Op::Math(..) => true,
        _ => false,
    }
}
