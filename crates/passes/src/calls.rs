//! What the entry reaches, and who calls whom.

use ir::{Address, Func, Function, Global, Op, Program, SecondaryMap};

pub(crate) struct CallGraph {
    pub entry: Func,
    /// Every reachable function, after those that it calls directly unless they are in one cycle.
    pub bottom_up: Vec<Func>,
    pub globals: Vec<Global>,
    pub functions: SecondaryMap<Func, Node>,
}

#[derive(Clone, Default)]
pub(crate) struct Node {
    pub call_sites: usize,
    pub address_taken: bool,
    /// It is on a cycle of direct calls.
    pub recursive: bool,
    callees: Vec<Func>,
}

impl CallGraph {
    pub fn new(program: &Program, entry: Func) -> CallGraph {
        let mut graph = CallGraph { entry, bottom_up: Vec::new(), globals: Vec::new(), functions: SecondaryMap::new() };
        let reached = graph.explore(program);
        graph.order(&reached);
        graph
    }

    fn explore(&mut self, program: &Program) -> Vec<Func> {
        let mut reached = Vec::new();
        let (mut seen_functions, mut seen_globals) = (SecondaryMap::new(), SecondaryMap::new());
        let mut pending = vec![Address::Function(self.entry)];
        while let Some(item) = pending.pop() {
            match item {
                Address::Function(id) if !std::mem::replace(&mut seen_functions[id], true) => {
                    reached.push(id);
                    self.scan(id, &program.functions[id], &mut pending);
                }
                Address::Global(id, _) if !std::mem::replace(&mut seen_globals[id], true) => {
                    self.globals.push(id);
                    for &(_, address) in &program.globals[id].pointers {
                        if let Address::Function(function) = address {
                            self.functions[function].address_taken = true;
                        }
                        pending.push(address);
                    }
                }
                _ => {}
            }
        }
        reached
    }

    fn scan(&mut self, id: Func, function: &Function, pending: &mut Vec<Address>) {
        for inst in crate::flow::reachable_blocks(function).flat_map(|block| &function.blocks[block].insts) {
            match inst.op {
                Op::Call { callee, .. } => {
                    self.functions[callee].call_sites += 1;
                    self.functions[id].callees.push(callee);
                    pending.push(Address::Function(callee));
                }
                Op::FunctionAddress(other) => {
                    self.functions[other].address_taken = true;
                    pending.push(Address::Function(other));
                }
                Op::GlobalAddress(global) => pending.push(Address::Global(global, 0)),
                _ => {}
            }
        }
    }

    /// Tarjan's strongly connected components (1972), which come out callees first.
    fn order(&mut self, reached: &[Func]) {
        const UNSEEN: usize = 0;
        const DONE: usize = usize::MAX;
        // A function's place on `open`, counted from 1, and then the lowest place that it is known to reach.
        let mut low: SecondaryMap<Func, usize> = SecondaryMap::new();
        let mut open = Vec::new();
        let mut frames: Vec<(Func, usize, usize)> = Vec::new();
        for &root in reached {
            let mut entering = Some(root).filter(|&root| low[root] == UNSEEN);
            loop {
                if let Some(id) = entering.take() {
                    open.push(id);
                    low[id] = open.len();
                    frames.push((id, open.len(), 0));
                }
                let Some(&mut (id, place, ref mut next)) = frames.last_mut() else { break };
                if let Some(&callee) = self.functions[id].callees.get(*next) {
                    if low[callee] == UNSEEN {
                        entering = Some(callee);
                    } else {
                        *next += 1;
                        low[id] = low[id].min(low[callee]);
                        self.functions[id].recursive |= low[callee] != DONE;
                    }
                    continue;
                }
                frames.pop();
                if low[id] == place {
                    for member in open.drain(place - 1..).rev() {
                        low[member] = DONE;
                        self.bottom_up.push(member);
                    }
                }
            }
        }
    }
}
