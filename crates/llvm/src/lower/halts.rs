//! Loops and handlers that stop a machine on purpose.

use ir::{Block, Builder, Exit, Function, Op, Type};

use crate::Module;

const MAX_LOOP_BLOCKS: usize = 8;
const HALTING: [&str; 7] = ["handler", "fault", "hardfault", "halt", "panic", "error", "fatal"];
const SYSTEMS: [&str; 7] = ["linux", "darwin", "apple", "windows", "mingw", "bsd", "solaris"];

/// Ends a run, as of no interest, in each empty and unconditional loop that is meant as a halt.
pub(super) fn end_halts(mut function: Function, module: &Module) -> Function {
    let is_endless = |&start: &Block| {
        let next = |&block: &Block| idle_successor(&function, block);
        std::iter::successors(next(&start), next).take(MAX_LOOP_BLOCKS).any(|block| block == start)
    };
    let endless: Vec<Block> = function.blocks.keys().filter(is_endless).collect();
    if endless.is_empty() || !(has_no_system(module) || has_any(&words(&function.name), &HALTING)) {
        return function;
    }
    for block in endless {
        let at = function.blocks[block].exit_at;
        let mut builder = Builder { at, synthetic: true, ..Builder::resume(function, block) };
        let never = builder.int(Type::BOOL, 0);
        builder.effect(Op::Assume(never));
        function = builder.finish();
    }
    function
}

/// Whether a function that is only declared is, by its name, one such as `Error_Handler`.
pub fn is_fatal_handler(name: &str) -> bool {
    let words = words(name);
    let handles_failure = has_any(&words, &["handler"]) && has_any(&words, &["error", "fault", "hardfault"]);
    (handles_failure || has_any(&words, &["panic", "fatal"]))
        && !has_any(&words, &["set", "register", "install", "init", "clear", "enable", "disable"])
}

/// Where a block that does nothing always leads.
fn idle_successor(function: &Function, block: Block) -> Option<Block> {
    let block = &function.blocks[block];
    match (&block.insts[..], &block.exit) {
        ([], Exit::Jump(edge)) => Some(edge.block),
        ([only], Exit::Branch { condition, if_true, .. })
            if only.op == Op::Const(1) && only.results == [*condition] =>
        {
            Some(if_true.block)
        }
        _ => None,
    }
}

fn has_no_system(module: &Module) -> bool {
    let triple = module.text.lines().find_map(|line| line.strip_prefix("target triple"));
    triple.is_some_and(|triple| !SYSTEMS.iter().any(|system| triple.contains(system)))
}

/// The words of a name, without its path and in lower case.
fn words(name: &str) -> Vec<String> {
    let letters: Vec<char> = name.rsplit("::").next().unwrap_or(name).chars().collect();
    let mut spaced = String::new();
    for (index, letter) in letters.iter().enumerate() {
        let starts_word = letter.is_uppercase() && letters.get(index + 1).is_some_and(|next| next.is_lowercase());
        spaced.extend(starts_word.then_some('_').into_iter().chain(letter.to_lowercase()));
    }
    spaced.split('_').map(String::from).collect()
}

fn has_any(words: &[String], wanted: &[&str]) -> bool {
    words.iter().any(|word| wanted.contains(&word.as_str()))
}
