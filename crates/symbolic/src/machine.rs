//! The relations of nodes and edges: each takes a state to the next, and tells the solver what must hold on the way.

use std::rc::Rc;

use ir::{BinaryOp, Block, Conversion, Edge, Exit, Inst, MemoryOp, Op, Order, Predicate, Type, Value};
use rustc_hash::FxHashMap;
use solve::{Array, Conflict, Node, Solver, Term};

use crate::build::Build;
use crate::contents::{Contents, Item, Piece, Reading};
use crate::graph::{Graph, Link, ObjectId};
use crate::memory::address_of;
use crate::state::State;

const NEVER: Conflict = Conflict { rule: "a condition is false" };

pub struct Machine<'a> {
    pub graph: &'a Graph,
    pub solver: Solver,
    /// Whether something was taken as unknown that is not, so that a solution may follow another path.
    pub is_approximate: bool,
    pub(crate) mode: Mode,
    pub(crate) own_work: u64,
    pub(crate) inputs: Vec<Option<Term>>,
    pub(crate) next_object: ObjectId,
    pub(crate) unknown_arrays: FxHashMap<(u32, Item), Array>,
    pub(crate) readings: Vec<Reading>,
    pub(crate) ties: Vec<(u32, Rc<Contents>)>,
    unknown_count: u32,
    /// How many readings and ties there were at each `push`.
    levels: Vec<(usize, usize)>,
}

/// What is done with a pointer or a size that has to be known, and is not.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Mode {
    /// The path has gaps, which may yet settle it. Its effect is unknown.
    Segments,
    /// The path is run from its start. It is fixed at one value that it may have.
    Whole,
}

/// A pointer is a 64-bit number to the solver.
pub fn term_type(ty: Type) -> Type {
    if ty == Type::Ptr { Type::I64 } else { ty }
}

impl<'a> Machine<'a> {
    pub fn new(graph: &'a Graph, mode: Mode, seed: u64) -> Machine<'a> {
        let (unknown_arrays, readings, ties, levels) = Default::default();
        Machine {
            graph,
            solver: Solver::new(seed),
            is_approximate: false,
            mode,
            own_work: 100 + graph.cells.len() as u64 / 16,
            inputs: vec![None; graph.cells.len()],
            next_object: graph.allocated_object(graph.function.values.next_key()),
            unknown_arrays,
            readings,
            ties,
            unknown_count: 0,
            levels,
        }
    }

    /// The solver's, and that of making its terms.
    pub fn work(&self) -> u64 {
        self.solver.work() + self.own_work
    }

    pub fn push(&mut self) {
        self.solver.push();
        self.levels.push((self.readings.len(), self.ties.len()));
    }

    pub fn pop(&mut self) {
        if let Some((readings, ties)) = self.levels.pop() {
            self.solver.pop();
            self.readings.truncate(readings);
            self.ties.truncate(ties);
        }
    }

    /// Takes a node's input to its output, with no fault on the way.
    pub fn run(&mut self, node: Block, state: &mut State) -> Result<(), Conflict> {
        match self.graph.nodes[node].fill {
            Some(body) => self.run_fill(node, body, state),
            None => self.run_all(&self.graph.function.blocks[node].insts, state),
        }
    }

    /// Runs a node up to the check or access at `index`, which fails. Past the last instruction, nothing has to.
    pub fn run_to_failure(&mut self, node: Block, index: usize, state: &mut State) -> Result<(), Conflict> {
        let (function, target) = (&self.graph.function, self.graph.program.target);
        let insts = &function.blocks[node].insts;
        self.run_all(&insts[..index], state)?;
        let Some(inst) = insts.get(index) else { return Ok(()) };
        let (address, value) = match inst.op {
            Op::Load { address } => (address, inst.results[0]),
            Op::Store { address, value } => (address, value),
            Op::Check { ok, .. } => {
                let fails = self.solver.terms.not(state.values[&ok]);
                return self.assume(fails);
            }
            Op::Memory(op @ (MemoryOp::Move | MemoryOp::Copy | MemoryOp::Fill), ref operands) => {
                let [to, from, size] = [0, 1, 2].map(|k| state.values[&operands[k]]);
                let pointers = if op == MemoryOp::Fill { &[to][..] } else { &[to, from] };
                return self.overrun_range(&state.memory, pointers, size);
            }
            _ => return Err(NEVER),
        };
        self.overrun(&state.memory, state.values[&address], target.size_of(function.values[value]))
    }

    /// Whether an edge is ruled out by a constant in its node's output, which is cheaper to see than a conflict.
    pub fn is_barred(&self, link: Link, state: &State) -> bool {
        let constant = |value| self.solver.terms.bits(state.values[value]);
        let taken = match &self.graph.function.blocks[link.from].exit {
            _ if self.graph.nodes[link.from].fill.is_some() => None,
            Exit::Branch { condition, .. } => constant(condition).map(|bits| usize::from(bits == 0)),
            Exit::Switch { value, cases, .. } => {
                constant(value).map(|bits| cases.iter().position(|(case, _)| *case == bits).unwrap_or(cases.len()))
            }
            _ => None,
        };
        taken.is_some_and(|index| index != link.index)
    }

    /// Takes the output of a node along an edge, to the input of the next.
    pub fn follow(&mut self, link: Link, state: &State) -> Result<State, Conflict> {
        let exit = &self.graph.function.blocks[link.from].exit;
        match exit {
            Exit::Branch { condition, .. } if self.graph.nodes[link.from].fill.is_none() => {
                let condition = state.values[condition];
                let taken = if link.index == 0 { condition } else { self.solver.terms.not(condition) };
                self.assume(taken)?;
            }
            Exit::Switch { value, cases, .. } => {
                let (predicate, cases) = match cases.get(link.index) {
                    Some(case) => (Order::Unsigned.eq(), std::slice::from_ref(case)),
                    None => (Order::Unsigned.ne(), &cases[..]),
                };
                for (case, _) in cases {
                    let (terms, value) = (&mut self.solver.terms, state.values[value]);
                    let case = terms.constant(terms.type_of(value), *case);
                    let holds = terms.compare(predicate, value, case);
                    self.assume(holds)?;
                }
            }
            _ => {}
        }
        let live = &self.graph.nodes[link.to].live;
        self.own_work += 5 + live.len() as u64 / 4;
        let mut values: FxHashMap<Value, Term> = live.iter().map(|value| (*value, state.values[value])).collect();
        values.extend(self.passed(exit.edges().nth(link.index).ok_or(NEVER)?, state));
        Ok(State { values, memory: Rc::clone(&state.memory) })
    }

    pub(crate) fn assume(&mut self, condition: Term) -> Result<(), Conflict> {
        match self.solver.terms.bits(condition) {
            Some(0) => Err(NEVER),
            Some(_) => Ok(()),
            None => self.solver.assume(condition),
        }
    }

    pub(crate) fn assume_when(&mut self, when: Term, condition: Term) -> Result<(), Conflict> {
        let otherwise = self.solver.terms.not(when);
        let either = self.solver.terms.binary(BinaryOp::Or, otherwise, condition);
        self.assume(either)
    }

    pub(crate) fn known(&mut self, term: Term) -> Option<u128> {
        self.solver.terms.bits(term).or_else(|| self.solver.known(term))
    }

    /// The value of an integer, if it is known or the mode lets it be chosen.
    pub(crate) fn settle(&mut self, term: Term) -> Result<Option<u128>, Conflict> {
        let known = self.known(term);
        if known.is_some() || self.mode == Mode::Segments {
            return Ok(known);
        }
        let bits = self.solver.guess().value(&self.solver.terms, term);
        let chosen = self.solver.terms.constant(self.solver.terms.type_of(term), bits);
        self.is_approximate = true;
        self.solver.equate(term, chosen).map(|()| Some(bits))
    }

    pub(crate) fn anything(&mut self, ty: Type) -> Term {
        self.is_approximate = true;
        self.solver.terms.unknown(ty)
    }

    pub(crate) fn next_unknown(&mut self) -> u32 {
        self.unknown_count += 1;
        self.unknown_count
    }

    pub(crate) fn first_allocated(&self) -> ObjectId {
        self.graph.function_object(self.graph.program.functions.next_key())
    }

    fn passed(&self, edge: &Edge, state: &State) -> Vec<(Value, Term)> {
        let parameters = &self.graph.function.blocks[edge.block].parameters;
        parameters.iter().zip(&edge.arguments).map(|(&to, from)| (to, state.values[from])).collect()
    }

    /// Fills as many items as there can be, so that their number stays open for the path to decide.
    fn run_fill(&mut self, head: Block, body: Block, state: &mut State) -> Result<(), Conflict> {
        let (head, body) = (&self.graph.function.blocks[head], &self.graph.function.blocks[body]);
        let (Exit::Branch { condition, if_true, .. }, Exit::Jump(back)) = (&head.exit, &body.exit) else {
            unreachable!("a fill is a test and a body")
        };
        for _ in 0..=self.graph.cells.len() {
            self.run_all(&head.insts, state)?;
            let when = match self.known(state.values[condition]) {
                Some(0) => break,
                Some(bits) => self.solver.terms.constant(Type::BOOL, bits),
                None => state.values[condition],
            };
            state.values.extend(self.passed(if_true, state));
            for inst in &body.insts {
                match inst.op {
                    Op::Assume(valid) => self.assume_when(when, state.values[&valid])?,
                    Op::Store { address, value } => {
                        let piece = self.piece(value, state);
                        self.store_item(&mut state.memory, state.values[&address], piece, when);
                    }
                    _ => self.execute(inst, state)?,
                }
            }
            state.values.extend(self.passed(back, state));
        }
        Ok(())
    }

    fn run_all(&mut self, insts: &[Inst], state: &mut State) -> Result<(), Conflict> {
        insts.iter().try_for_each(|inst| self.execute(inst, state))
    }

    fn piece(&self, value: Value, state: &State) -> Piece {
        Piece {
            size: self.graph.program.target.size_of(self.graph.function.values[value]),
            value: state.values[&value],
        }
    }

    fn execute(&mut self, inst: &Inst, state: &mut State) -> Result<(), Conflict> {
        self.own_work += 2;
        let types = &self.graph.function.values;
        let get = |value: &Value| state.values[value];
        let result = match &inst.op {
            Op::Output { .. } | Op::Phase(_) | Op::Probe { .. } => None,
            Op::Check { ok: condition, .. } | Op::Assume(condition) => return self.assume(get(condition)),
            Op::Input(index) => Some(self.input(get(index), term_type(types[inst.results[0]]))?),
            Op::Load { address } => {
                let ty = types[inst.results[0]];
                let item = Item { ty: term_type(ty), size: self.graph.program.target.size_of(ty) };
                Some(self.load(&state.memory, get(address), item)?)
            }
            Op::Store { address, value } => {
                let (pointer, piece) = (get(address), self.piece(*value, state));
                return self.store(&mut state.memory, pointer, piece);
            }
            Op::Extent(pointer) => {
                let extent = self.extent(&state.memory, get(pointer))?;
                state.values.extend(inst.results.iter().copied().zip(extent));
                None
            }

            Op::Memory(op, operands) => {
                let operands: Vec<Term> = operands.iter().map(get).collect();
                self.manage(&mut state.memory, *op, &operands, &inst.results)?
            }
            Op::Call { .. } | Op::CallIndirect { .. } => {
                self.forget_all(&mut state.memory);
                self.is_approximate = true;
                state.values.extend(inst.results.iter().map(|&value| (value, self.anything(term_type(types[value])))));
                None
            }
            op => Some(self.compute(op, term_type(types[inst.results[0]]), state)),
        };
        state.values.extend(inst.results.first().copied().zip(result));
        Ok(())
    }

    fn compute(&mut self, op: &Op, ty: Type, state: &State) -> Term {
        let get = |value: &Value| state.values[value];
        let address = |object| Node::Const(address_of(object) as u128);
        let node = match op {
            Op::Const(bits) => return self.solver.terms.constant(ty, *bits),
            Op::Unary(op, a) => Node::Unary(*op, get(a)),
            Op::Binary(op, a, b) => Node::Binary(*op, get(a), get(b)),
            Op::Compare(predicate, a, b) => match (self.split_pointer(*a, get(a)), self.split_pointer(*b, get(b))) {
                (Some((one, a)), Some((other, b))) if one == other && one != 0 => {
                    Node::Compare(Predicate { order: Order::Signed, ..*predicate }, a, b)
                }
                (Some((one, _)), Some((other, _))) if one != other => {
                    Node::Const(predicate.holds(Some(one.cmp(&other))).into())
                }
                _ => Node::Compare(*predicate, get(a), get(b)),
            },
            Op::Overflows(op, a, b) => Node::Overflows(*op, get(a), get(b)),
            Op::Convert(Conversion::PointerToInt | Conversion::IntToPointer, a) => {
                return self.solver.terms.reinterpret(get(a), ty);
            }
            Op::Convert(conversion, a) => Node::Convert(*conversion, get(a)),
            Op::Select { condition, if_true, if_false } => Node::Select(get(condition), get(if_true), get(if_false)),
            Op::Math(function, operands) => Node::Math(*function, operands.iter().map(get).collect()),
            Op::SlotAddress(slot) => address(self.graph.slot_object(*slot)),
            Op::GlobalAddress(global) => address(self.graph.global_object(*global)),
            Op::FunctionAddress(function) => address(self.graph.function_object(*function)),
            Op::Offset { base, index, scale } => {
                let scale = self.solver.terms.long(*scale);
                let bytes = self.solver.terms.binary(BinaryOp::Mul, get(index), scale);
                return self.advance(get(base), bytes, 4);
            }
            _ => unreachable!("{op:?} is not pure"),
        };
        self.solver.terms.make(node, ty)
    }
}
