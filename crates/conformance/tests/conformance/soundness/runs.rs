//! Executions to hold a proof against. Those of the subject check the harness and the verdicts. Those of the universal
//! program, before it is simplified or flattened, also show its watches and goals.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use exec::{Executor, Interpreter, Limits, Outcome};
use ir::{BinaryOp, Builder, Exit, FaultId, FaultKind, MemoryOp, Op, Phase, Program, Type};
use prove::Range;
use rand::{Rng, SeedableRng};
use rand_xoshiro::Xoshiro256PlusPlus;
use subject::{Cell, Primitive, Scalar, Subject, Universal, Watch};

use crate::inputs::{inputs, sample};

const STEPS: u64 = 1000;

pub struct Run {
    /// One for each of the universal program's inputs, where it is known.
    pub inputs: Vec<Option<Range>>,
    /// The watches that were reached, each with the hull of the values that it showed.
    pub watches: BTreeMap<usize, Option<Range>>,
    pub passed: BTreeSet<FaultId>,
    pub ending: Ending,
}

#[derive(Debug, PartialEq)]
pub enum Ending {
    MetSpecification,
    Failed(Site),
    /// It missed a goal, ran out of steps, or failed in a way that proofs do not speak of.
    Other,
}

#[derive(Debug, PartialEq)]
pub struct Site {
    pub kind: FaultKind,
    pub line: u32,
    pub column: u32,
}

pub fn runs(subject: &Subject, universal: &Universal, seed: u64, count: usize) -> Vec<Run> {
    let rng = &mut Xoshiro256PlusPlus::seed_from_u64(seed);
    let mut plain = Interpreter::new(Arc::new(subject.program.clone()), subject.entry, subject.word_count);
    let mut general = Interpreter::new(Arc::new(runnable(universal)), universal.entry, 0);
    for interpreter in [&mut plain, &mut general] {
        interpreter.set_limits(Limits { steps: STEPS, ..Limits::default() });
    }
    let mut runs = Vec::new();
    for mut cells in inputs(&subject.cells, seed, count) {
        cells.iter_mut().zip(&subject.cells).for_each(|(bits, cell)| *bits = confined(rng, cell, *bits));
        let known: Vec<Option<u64>> = universal.inputs.iter().map(|input| Some(cells[input.cell?])).collect();
        let outcome = plain.run(&cells);
        if let Some(ending) = ending(&plain, outcome, &subject.program, universal.goals.is_empty()) {
            let inputs = universal.inputs.iter().zip(&known).map(|(input, bits)| Some(point(input.scalar, (*bits)?)));
            runs.push(Run { inputs: inputs.collect(), watches: BTreeMap::new(), passed: BTreeSet::new(), ending });
        }
        runs.extend(run_universal(&mut general, universal, &known, rng));
    }
    runs
}

/// The bits, or if `requires` would refuse them, others that are often at an end of what it allows.
fn confined(rng: &mut impl Rng, cell: &Cell, bits: u64) -> u64 {
    let [low, high, drawn] = [cell.low, cell.high, bits].map(|bits| cell.scalar.number(bits));
    let is_free = cell.scalar.is_float() && high - low > f32::MAX.into();
    let ty = cell.scalar.ty();
    match rng.random_range(0..6) {
        _ if is_free || (low..=high).contains(&drawn) => bits,
        0 => cell.low,
        1 => cell.high,
        _ if ty.is_float() => ty.float_bits(rng.random_range(low..=high)) as u64,
        _ => {
            (rng.random_range(cell.scalar.integer(cell.low)..=cell.scalar.integer(cell.high)) as u128 & ty.mask())
                as u64
        }
    }
}

/// Gives each primitive a body. An object holds zeros, so the programs under test state no fact that zero breaks.
fn runnable(universal: &Universal) -> Program {
    let mut program = universal.program.clone();
    for (&id, primitive) in &universal.primitives {
        let signature = program.functions[id].signature.clone();
        let mut body = Builder::new(&program.functions[id].name, signature.clone());
        let results = if let Primitive::Object { item } = *primitive {
            let (count, item) = (body.parameters(body.block)[0], body.int(Type::I64, item.into()));
            let size = body.binary(BinaryOp::Mul, count, item);
            body.push(Op::Memory(MemoryOp::AllocateArgument, vec![size]), &[Type::Ptr])
        } else {
            signature.results.iter().map(|&ty| body.int(ty, 0)).collect()
        };
        body.exit(Exit::Return(results));
        program.functions[id] = body.finish();
    }
    program
}

fn run_universal(
    interpreter: &mut Interpreter,
    universal: &Universal,
    known: &[Option<u64>],
    rng: &mut impl Rng,
) -> Option<Run> {
    let mut inputs = vec![None; known.len()];
    let (mut watches, mut passed, mut goals) = (BTreeMap::new(), BTreeSet::new(), BTreeSet::new());
    let outcome = interpreter.run_observed(&[], &mut |step| match step.inst.op {
        Op::Check { fault, .. } => _ = passed.insert(fault),
        Op::Call { callee, .. } => match universal.primitives.get(&callee) {
            Some(&Primitive::Input(index)) => {
                let scalar = universal.inputs[index].scalar;
                let bits = known[index].unwrap_or_else(|| any(rng, scalar));
                (step.results[0].1, inputs[index]) = (bits.into(), Some(point(scalar, bits)));
            }
            Some(Primitive::Any) => {
                let (ty, bits) = &mut step.results[0];
                *bits = match *ty {
                    Type::F32 => any(rng, Scalar::F32),
                    Type::F64 => any(rng, Scalar::F64),
                    Type::Int(bits) => any(rng, Scalar::Int { bits: bits.min(64), signed: true }),
                    Type::Ptr => 0,
                }
                .into();
            }
            Some(&Primitive::Goal(index)) if step.operands[0].1 != 0 => _ = goals.insert(index),
            Some(&Primitive::Watch(index)) => {
                let value = match universal.watches[index] {
                    Watch::Variable { scalar, .. } => Some(point(scalar, step.operands[0].1 as u64)),
                    Watch::Line(_) | Watch::Mark(_) => None,
                };
                let all: &mut Option<Range> = watches.entry(index).or_insert(value);
                *all = all.zip(value).map(|(all, value)| hull(all, value));
            }
            _ => {}
        },
        _ => {}
    });
    let ending = ending(interpreter, outcome, &universal.program, goals.len() == universal.goals.len())?;
    inputs.iter().all(Option::is_some).then_some(Run { inputs, watches, passed, ending })
}

fn any(rng: &mut impl Rng, scalar: Scalar) -> u64 {
    sample(rng, &Cell { scalar, low: 0, high: 0, choices: Vec::new() })
}

/// `None` for a run that `requires` may not admit.
fn ending(interpreter: &Interpreter, outcome: Outcome, program: &Program, goals_met: bool) -> Option<Ending> {
    let stop = interpreter.stop();
    match (outcome, stop.kind) {
        (Outcome::Returned, _) if goals_met => Some(Ending::MetSpecification),
        (Outcome::Rejected | Outcome::Exhausted | Outcome::Unsupported, _) => None,
        (Outcome::OutOfSteps, _) if stop.phase == Phase::Setup => None,
        (Outcome::Faulted, Some(kind)) if ![FaultKind::Stack, FaultKind::Hang].contains(&kind) => {
            let at = program.sources.position(program.blame(stop.stack))?;
            Some(Ending::Failed(Site { kind, line: at.line, column: at.column }))
        }
        _ => Some(Ending::Other),
    }
}

fn point(scalar: Scalar, bits: u64) -> Range {
    match scalar.number(bits) {
        _ if !scalar.is_float() => Range::Int { low: scalar.integer(bits), high: scalar.integer(bits) },
        x if x.is_nan() => Range::Float { low: f64::INFINITY, high: f64::NEG_INFINITY, nan: true },
        x => Range::Float { low: x, high: x, nan: false },
    }
}

/// The inputs of a run, by name.
pub fn shown(universal: &Universal, run: &Run) -> String {
    let values = universal.inputs.iter().zip(&run.inputs).map(|(input, value)| match *value {
        Some(Range::Int { low, .. }) => format!("{} = {low}", input.name),
        Some(Range::Float { low, nan, .. }) => format!("{} = {:?}", input.name, if nan { f64::NAN } else { low }),
        None => format!("{} = ?", input.name),
    });
    values.collect::<Vec<_>>().join(", ")
}

fn hull(a: Range, b: Range) -> Range {
    match (a, b) {
        (Range::Int { low, high }, Range::Int { low: other_low, high: other_high }) => {
            Range::Int { low: low.min(other_low), high: high.max(other_high) }
        }
        (Range::Float { low, high, nan }, Range::Float { low: other_low, high: other_high, nan: other_nan }) => {
            Range::Float { low: low.min(other_low), high: high.max(other_high), nan: nan || other_nan }
        }
        _ => unreachable!("a watch has one type"),
    }
}
