mod generator;
mod inputs;
mod replay;

use std::sync::Arc;

use exec::{Executor, Interpreter, Outcome};
use ir::{Builder, Exit, Op, Type};
use rand::{Rng, SeedableRng};
use rand_xoshiro::Xoshiro256PlusPlus;
use subject::{Primitive, Universal};

use self::generator::{Generated, INPUTS, generate};
use self::replay::{Run, Verdict, replay};
use crate::{Limits, flatten};

#[test]
fn each_run_of_a_random_program_has_a_flat_one() {
    let (mut shown, mut computed, mut faults, mut returns) = (0, 0, 0, 0);
    for seed in 0..30 {
        let generated = generate(seed);
        let limits = Limits { growth: if seed % 3 == 0 { 0 } else { 1000 }, ..Limits::default() };
        let flat = flatten(universal(&generated), limits).unwrap();
        for run in runs(&generated, seed) {
            match replay(&flat, &run) {
                Verdict::Matched(count) => (shown, computed) = (shown + run.shown.len(), computed + count),
                Verdict::Impossible => panic!("seed {seed}: {run:?}\n{}", flat.program),
                Verdict::TooMany => continue,
            }
            *(if run.fault.is_some() { &mut faults } else { &mut returns }) += 1;
        }
    }
    assert!(faults > 30 && returns > 30, "{faults} runs fail and {returns} return");
    assert!(3 * computed > shown, "only {computed} of {shown} numbers are computed");
}

fn universal(Generated { program, entry, inputs, watch }: &Generated) -> Universal {
    let inputs = inputs
        .iter()
        .enumerate()
        .map(|(index, &input)| (input, if index + 1 == INPUTS { Primitive::Any } else { Primitive::Input(index) }));
    let primitives = inputs.chain([(*watch, Primitive::Watch(0))]).collect();
    Universal { primitives, ..Universal::bare(program.clone(), *entry) }
}

/// In the interpreter, where the primitives have bodies.
fn runs(generated: &Generated, seed: u64) -> Vec<Run> {
    let mut program = generated.program.clone();
    for (index, &id) in generated.inputs.iter().chain([&generated.watch]).enumerate() {
        let mut builder = Builder::new("primitive", program.functions[id].signature.clone());
        let index = builder.int(Type::I64, index as i128);
        let input = builder.value(Op::Input(index), Type::I64);
        builder.exit(Exit::Return(Vec::from_iter((id != generated.watch).then_some(input))));
        program.functions[id] = builder.finish();
    }
    let mut interpreter = Interpreter::new(Arc::new(program), generated.entry, 0);
    let mut random = Xoshiro256PlusPlus::seed_from_u64(seed);
    let run = |most: u64| {
        let (inputs, mut shown): (Vec<u64>, _) =
            ((0..INPUTS).map(|_| random.random_range(0..=most)).collect(), Vec::new());
        let outcome = interpreter.run_observed(&inputs, &mut |step| {
            if matches!(step.inst.op, Op::Call { callee, .. } if callee == generated.watch) {
                shown.push(step.operands[0].1);
            }
        });
        matches!(outcome, Outcome::Returned | Outcome::Faulted).then(|| Run {
            inputs,
            shown,
            fault: interpreter.stop().kind,
        })
    };
    [1, 1, 2, 2, 3, 6].into_iter().filter_map(run).collect()
}
