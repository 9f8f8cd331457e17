use crate::*;

/// Block `n` defines a value, leads to `successors[n]`, and switches on the value of block `reads[n]`.
fn graph(successors: &[Vec<usize>], reads: &[usize]) -> Function {
    let mut code = Builder::new("graph", Signature::default());
    (1..successors.len()).for_each(|_| _ = code.add_block(&[]));
    for (index, targets) in successors.iter().enumerate() {
        code.block = Block::new(index);
        code.int(Type::I32, 0);
        let mut cases: Vec<(u128, Edge)> = (0..).zip(targets.iter().map(|&to| Block::new(to).into())).collect();
        code.exit(match cases.pop() {
            Some((_, default)) => Exit::Switch { value: Value::new(reads[index]), cases, default },
            None => Exit::Return(vec![Value::new(reads[index])]),
        });
    }
    code.finish()
}

/// What `start` reaches, itself included, without entering `avoided`.
fn reach(successors: &[Vec<usize>], start: usize, avoided: Option<usize>) -> Vec<bool> {
    let (mut seen, mut pending) = (vec![false; successors.len()], vec![start]);
    while let Some(node) = pending.pop() {
        if Some(node) != avoided && !std::mem::replace(&mut seen[node], true) {
            pending.extend(&successors[node]);
        }
    }
    seen
}

#[test]
fn random_graphs_agree_with_the_definitions() {
    let mut state = 1u64;
    let mut below = |bound: usize| {
        state = state.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1);
        (state >> 33) as usize % bound
    };
    for _ in 0..3000 {
        let count = 2 + below(11);
        let successors: Vec<Vec<usize>> =
            (0..count).map(|_| (0..below(4)).map(|_| 1 + below(count - 1)).collect()).collect();
        let reached = reach(&successors, 0, None);
        let dominates = |a: usize, b: usize| reached[b] && !reach(&successors, 0, Some(a))[b];
        let reads: Vec<usize> =
            (0..count).map(|b| Some(below(count)).filter(|&a| dominates(a, b)).unwrap_or(b)).collect();
        let function = graph(&successors, &reads);
        let cfg = Cfg::new(&function);
        let live = cfg.live_in(&function);
        for (a, b) in (0..count).flat_map(|a| (0..count).map(move |b| (a, b))) {
            let (above, block) = (Block::new(a), Block::new(b));
            assert_eq!(cfg.is_reachable(block), reached[b]);
            assert_eq!(cfg.dominates(above, block), dominates(a, b), "{a} over {b} in {successors:?}");
            assert_eq!(cfg.predecessors(block).contains(&above), reached[a] && successors[a].contains(&b));
            let onward = reach(&successors, b, Some(a));
            let is_live = reached[b] && (0..count).any(|reader| onward[reader] && reads[reader] == a);
            assert_eq!(live[block].contains(&Value::new(a)), is_live);
        }
        for (from, to) in cfg.retreating_edges() {
            assert!(cfg.is_loop_header(to) && reach(&successors, to.index(), None)[from.index()]);
        }
    }
}

#[test]
fn a_long_ladder_needs_no_deep_stack() {
    const LAST: usize = 200_000;
    let rungs = (0..LAST).map(|index| vec![LAST, index + 1]).chain([vec![1]]).collect::<Vec<_>>();
    let cfg = Cfg::new(&graph(&rungs, &vec![0; LAST + 1]));
    assert_eq!(cfg.immediate_dominator(Block::new(LAST)), Some(Block::ENTRY));
    assert!(cfg.dominates(Block::new(1), Block::new(LAST - 1)));
}
