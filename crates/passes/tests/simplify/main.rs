//! `simplify` keeps what the interpreter observes, and leaves the code that it promises.

mod random;
mod shapes;

use std::sync::Arc;

use exec::{Executor, Interpreter, Limits, Outcome};
use ir::{FaultKind, Func, Program};

const WORDS: usize = 16;

#[derive(Debug, PartialEq)]
struct Observation {
    outcome: Outcome,
    words: Vec<u64>,
    kind: Option<FaultKind>,
    /// From the innermost place outward, whether through calls or through inlining.
    lines: Vec<u32>,
}

fn observe(program: &Program, entry: Func, inputs: &[[u64; 4]]) -> Vec<Observation> {
    let mut interpreter = Interpreter::new(Arc::new(program.clone()), entry, WORDS);
    interpreter.set_limits(Limits { steps: 100_000, ..Limits::default() });
    let run = |cells: &[u64; 4]| {
        let (outcome, stop) = (interpreter.run(cells), interpreter.stop());
        let places = stop.stack.iter().flat_map(|&at| program.sources.inlining_chain(at));
        let lines = places.map(|at| program.sources.location(at).unwrap().line).collect();
        Observation { outcome, words: interpreter.words().to_vec(), kind: stop.kind, lines }
    };
    inputs.iter().map(run).collect()
}

/// Simplifies, and checks that these inputs cannot tell.
fn simplified(program: &Program, entry: Func, inputs: &[[u64; 4]]) -> (Program, Vec<Observation>) {
    ir::verify(program).unwrap();
    let mut after = program.clone();
    seamline_passes::simplify(&mut after, entry);
    ir::verify(&after).unwrap();
    let observations = observe(program, entry, inputs);
    assert_eq!(observe(&after, entry, inputs), observations, "before:\n{program}\nafter:\n{after}");
    (after, observations)
}
