//! Turns a compiler's unoptimised code into compact SSA that behaves the same.

use ir::{Cfg, Func, Function, Global, Op, Program, SecondaryMap};

use crate::calls::CallGraph;
use crate::escape::freeze_unwritten_globals;
use crate::inline::Inliner;
use crate::{flow, fold, promote, sweep, thread};

/// Bounds on iteration. Each round leaves correct code, so stopping early only leaves some of it unsimplified.
const PROGRAM_ROUNDS: usize = 4;
const FUNCTION_ROUNDS: usize = 12;

/// Promotes variables, folds constants, inlines calls and removes what is dead.
///
/// Outputs and faults stay the same, with their positions, and so does each decision that is neither constant nor
/// dead. Ids of functions and globals stay valid. A function that `entry` cannot reach loses its body, and a global that
/// it cannot write becomes a constant.
pub fn simplify(program: &mut Program, entry: Func) {
    let mut inliner = Inliner::default();
    let mut graph = CallGraph::new(program, entry);
    for &id in &graph.bottom_up {
        simplify_function(program, id);
    }
    for _ in 0..PROGRAM_ROUNDS {
        graph = CallGraph::new(program, entry);
        let (mut escapes, frozen) = freeze_unwritten_globals(program, &graph);
        let mut changed = false;
        inliner.start_round(program, &graph);
        for &id in &graph.bottom_up {
            if inliner.inline_into(program, &graph, &escapes, id) || reads_any(&program.functions[id], &frozen) {
                simplify_function(program, id);
                escapes.update(program, id);
                changed = true;
            }
        }
        if !changed {
            break;
        }
    }
    empty_unreachable(program, entry);
}

pub(crate) fn reads_any(function: &Function, globals: &SecondaryMap<Global, bool>) -> bool {
    function.insts().any(|inst| matches!(inst.op, Op::GlobalAddress(global) if globals[global]))
}

/// The same for one function, with no inlining.
pub fn simplify_function(program: &mut Program, id: Func) {
    if !program.functions[id].is_defined() {
        return;
    }
    let mut function = take_function(program, id);
    let check = |function: &Function, pass: &str| {
        if cfg!(debug_assertions)
            && let Err(defect) = ir::verify_function(program, function)
        {
            panic!("after {pass}: {defect}");
        }
    };
    let mut cfg = flow::tidy(&mut function);
    check(&function, "tidying");
    let mut unsettled = true;
    for round in 0..FUNCTION_ROUNDS {
        if round > 0 && round + 1 < FUNCTION_ROUNDS && thread::thread_tags(&mut function, &cfg) {
            cfg = flow::tidy(&mut function);
            check(&function, "threading");
            unsettled = true;
        }
        if promote::promote_slots(program, &mut function, &cfg) {
            check(&function, "promotion");
        } else if !unsettled {
            break;
        }
        unsettled = fold::fold(program, &mut function, &cfg);
        check(&function, "folding");
        cfg = Cfg::new(&function);
        sweep::sweep(program, &mut function, &cfg);
        cfg = flow::tidy(&mut function);
        check(&function, "sweeping");
        unsettled |= flow::has_idle_branch(&function);
    }
    program.functions[id] = function;
}

/// Leaves a declaration in its place, so that the function can change while the program is read.
pub(crate) fn take_function(program: &mut Program, id: Func) -> Function {
    let signature = program.functions[id].signature.clone();
    std::mem::replace(&mut program.functions[id], Function::new("", signature))
}

pub(crate) fn empty_unreachable(program: &mut Program, entry: Func) {
    let mut reached = SecondaryMap::new();
    CallGraph::new(program, entry).bottom_up.iter().for_each(|&id| reached[id] = true);
    for (_, function) in program.functions.iter_mut().filter(|&(id, _)| !reached[id]) {
        function.blocks = Default::default();
        function.values = Default::default();
        function.slots = Default::default();
        function.variables = Default::default();
    }
}
