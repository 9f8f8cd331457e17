//! Panics are faults of the right kind, at the user's line.

use ir::{Exit, Op};

use crate::support::{Crate, subject};

#[test]
fn panics_are_faults() {
    let source = std::fs::read_to_string(subject("panics.rs")).unwrap();
    let cases: Vec<_> = source.lines().filter_map(|line| line.strip_prefix("// ")?.split_once(" => ")).collect();
    assert!(cases.len() > 30);
    for compiled in Crate::in_each_mode("panics.rs") {
        let mut wrong = Vec::new();
        for (call, expected) in &cases {
            let words: Vec<&str> = call.split(' ').collect();
            let outcome = compiled.outcomes(words[0], &[[1, 2].map(|at| words[at].parse().unwrap())]).remove(0);
            wrong.extend((!outcome.starts_with(expected)).then(|| format!("{call} => {outcome}")));
        }
        assert!(wrong.is_empty(), "with {}: {wrong:#?}", compiled.mode);

        if compiled.mode.contains("incremental") {
            assert_eq!(compiled.outcomes("error", &[[1, 0]]), ["bad {}".len().to_string()]);
        }

        for name in ["add", "divide", "index", "asserted", "explicit"] {
            let (program, function) = compiled.link(name);
            let function = &program.functions[function];
            let decides = function.insts().any(|inst| matches!(inst.op, Op::Compare(..)) && !inst.synthetic);
            let branches = function.blocks.values().any(|block| matches!(block.exit, Exit::Branch { .. }));
            assert!(!decides && !branches && program.functions.len() == 1, "{name} is more than checks:\n{program}");
        }
    }
}
