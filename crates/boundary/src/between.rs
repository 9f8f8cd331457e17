//! Looks between two adjacent inputs. Where cancellation or a large gain makes an inner value leap over many floats, a
//! whole ramp can hide in one step of the input. The interpreter can give that value the floats that it skipped.

use exec::{Executor, Outcome, Step};
use ir::{BinaryOp, MathFn, Op, Phase, Type};
use search::{Domain, Ordinal, Session, Spent};
use subject::{Cell, Leaf, Scalar};

use crate::jitter::MOST_STEPS;
use crate::shores::{Decision, Shore};

/// A value that moves by more steps than this has leapt.
const LEAP: Ordinal = 4;
const MOST_LEAPS: usize = 3;

/// Whether the output goes from one side's value to the other's with no step of a quarter of the way.
pub fn hides_a_ramp(
    session: &mut Session,
    shores: &[Shore; 2],
    decision: Decision,
    output: &Leaf,
) -> Result<bool, Spent> {
    session.run(&shores[0].point)?;
    if session.last().steps() > MOST_STEPS {
        return Ok(false);
    }
    let (lower, higher) = (inner_values(session, &shores[0], decision)?, inner_values(session, &shores[1], decision)?);
    let [from, to] = shores.each_ref().map(|shore| output.scalar.number(shore.words[output.index]));
    let quarter = (to - from).abs() / 4.0;
    let leaps = lower.iter().zip(&higher).enumerate().filter_map(|(index, (&(ty, a), &(_, b)))| {
        let scalar = if ty == Type::F32 { Scalar::F32 } else { Scalar::F64 };
        let floats = Domain::new(&Cell { scalar, low: 0, high: 0, choices: Vec::new() });
        let ends = [a, b].map(|bits| floats.ordinal(bits as u64));
        ((ends[0] - ends[1]).abs() > LEAP).then_some((index, floats, ends))
    });
    for (index, floats, ends) in leaps.take(MOST_LEAPS) {
        let mut output_at =
            |ordinal: Ordinal| with_inner_value(session, &shores[0], index, floats.bits(ordinal), output);
        let mut marks = [(ends[0], from), (ends[1], output_at(ends[1])?)];
        // Only a value that leads all the way to the other side's output can explain the gap.
        if (marks[1].1 - to).abs() < quarter {
            while (marks[0].0 - marks[1].0).abs() > 1 && (marks[0].1 - marks[1].1).abs() >= quarter {
                let middle = marks[0].0.midpoint(marks[1].0);
                let value = output_at(middle)?;
                let nearer = usize::from((value - marks[0].1).abs() > (value - marks[1].1).abs());
                marks[nearer] = (middle, value);
            }
            if (marks[0].1 - marks[1].1).abs() < quarter {
                return Ok(true);
            }
        }
    }
    Ok(false)
}

fn is_smooth(op: &Op) -> bool {
    matches!(op, Op::Binary(BinaryOp::FAdd | BinaryOp::FSub | BinaryOp::FMul, ..) | Op::Math(MathFn::Fma, _))
}

fn is_inner_value(step: &Step) -> bool {
    step.phase == Phase::Subject && step.inst.op.is_pure() && matches!(*step.results, [(ty, _)] if ty.is_float())
}

/// The floats that are computed before the decision, in order. Up to there both sides run the same instructions.
fn inner_values(session: &mut Session, shore: &Shore, decision: Decision) -> Result<Vec<(Type, u128)>, Spent> {
    let (mut values, mut occurrences) = (Vec::new(), 0);
    session.interpret(&shore.point, &mut |step| {
        occurrences += u32::from(matches!(step.inst.op, Op::Probe { probe, .. } if probe == decision.probe));
        if occurrences <= decision.occurrence && is_inner_value(step) {
            // An operation that decides has jumped, not leapt: there are no values between its results.
            values.push(if is_smooth(&step.inst.op) { step.results[0] } else { (step.results[0].0, 0) });
        }
    })?;
    Ok(values)
}

/// The output when one of the inner values is replaced. NaN if there is none.
fn with_inner_value(
    session: &mut Session,
    shore: &Shore,
    index: usize,
    bits: u64,
    output: &Leaf,
) -> Result<f64, Spent> {
    let mut count = 0;
    let (outcome, interpreter) = session.interpret(&shore.point, &mut |step| {
        if is_inner_value(step) {
            if count == index {
                step.results[0].1 = bits.into();
            }
            count += 1;
        }
    })?;
    Ok(if outcome == Outcome::Returned { output.scalar.number(interpreter.words()[output.index]) } else { f64::NAN })
}
