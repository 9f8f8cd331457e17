//! Turns code into facts over terms, visiting each block once. Every real run is a model of them.
//!
//! A loop is cut at its header, where all that it may change becomes unknown, so its body stands for any turn.

use ir::{
    Block, Cfg, Conversion, Edge, Exit, FaultKind, Func, Function, Inst, Loc, MemoryOp, Op, Order, ProbeId, Program,
    SecondaryMap, Slot, Type, Value,
};
use rustc_hash::FxHashMap;
use solve::{Node, Term, Terms};
use symbolic::term_type;

use super::facts::{Facts, Origin, Point, and, choose, not, select, truth};
use super::general::General;
use super::loops::{Invariant, Loop, is_reducible, may_write};
use super::memory::{Memory, State};

/// Calls are encoded in place within these bounds, which count instructions and calls.
const LARGEST_CALLEE: usize = 400;
const MOST_IN_CALLEES: usize = 4000;
const DEEPEST_CALL: usize = 8;

pub struct Encoding {
    pub facts: Facts,
    pub marks: FxHashMap<ProbeId, Vec<Point>>,
    /// Where the subject goes on in a way that cannot be followed, and so perhaps to any mark; and why.
    pub escapes: Vec<(Point, String)>,
    pub invariants: Vec<Invariant>,
    /// The unknowns that are input cells.
    pub cells: FxHashMap<Term, usize>,
}

pub fn encode(terms: &mut Terms, general: &General, subject: Func, allowed: &[FaultKind]) -> Encoding {
    let (marks, escapes, invariants, cells) = Default::default();
    let out = Encoding { facts: Facts::new(terms), marks, escapes, invariants, cells };
    let (program, memory) = (&general.program, Memory::default());
    let mut encoder = Encoder { terms, program, subject, allowed, memory, stack: Vec::new(), spent: 0, out };
    let values = encoder.unknowns(&program.functions[general.root].signature.parameters);
    let start = Flow { point: Point::START, state: encoder.memory.unknown(), values };
    encoder.function(general.root, start);
    encoder.out.escapes.extend(general.doubt.map(|why| (Point::START, why.into())));
    encoder.out
}

struct Encoder<'a> {
    terms: &'a mut Terms,
    program: &'a Program,
    subject: Func,
    allowed: &'a [FaultKind],
    memory: Memory,
    stack: Vec<Func>,
    spent: usize,
    out: Encoding,
}

/// Control on its way into a block or out of a function.
struct Flow {
    point: Point,
    state: State,
    values: Vec<Term>,
}

/// One call.
struct Frame<'a> {
    function: &'a Function,
    cfg: Cfg,
    values: SecondaryMap<Value, Option<Term>>,
    slots: SecondaryMap<Slot, Option<Term>>,
    incoming: FxHashMap<Block, Vec<Flow>>,
    /// By their headers, where the loops' guesses are among the invariants.
    guesses: FxHashMap<Block, std::ops::Range<usize>>,
    returns: Vec<Flow>,
}

impl Frame<'_> {
    fn term(&self, value: Value) -> Term {
        self.values[value].expect("a definition comes before its uses")
    }

    fn terms(&self, values: &[Value]) -> Vec<Term> {
        values.iter().map(|&value| self.term(value)).collect()
    }

    fn define(&mut self, values: &[Value], terms: &[Term]) {
        values.iter().zip(terms).for_each(|(&value, &term)| self.values[value] = Some(term));
    }
}

impl Encoder<'_> {
    /// How it returns, if it can.
    fn function(&mut self, id: Func, start: Flow) -> Option<Flow> {
        let function = &self.program.functions[id];
        let (values, slots, incoming, guesses, returns) = Default::default();
        let mut frame = Frame { function, cfg: Cfg::new(function), values, slots, incoming, guesses, returns };
        if !is_reducible(&frame.cfg) {
            self.out.escapes.push((start.point, "jumps into a loop".into()));
            return None;
        }
        frame.incoming.insert(Block::ENTRY, vec![start]);
        self.stack.push(id);
        for block in frame.cfg.reverse_postorder().to_vec() {
            let Some(mut flow) = frame.incoming.remove(&block).and_then(|flows| self.join(flows)) else { continue };
            if frame.cfg.is_loop_header(block) {
                self.cut_loop(&mut frame, block, &mut flow);
            }
            frame.define(&function.blocks[block].parameters, &flow.values);
            function.blocks[block].insts.iter().for_each(|inst| self.inst(&mut frame, inst, &mut flow));
            self.exit(&mut frame, block, flow);
        }
        self.stack.pop();
        self.join(frame.returns)
    }

    fn join(&mut self, mut flows: Vec<Flow>) -> Option<Flow> {
        if flows.len() < 2 {
            return flows.pop();
        }
        let (facts, terms) = (&mut self.out.facts, &mut *self.terms);
        let point = facts.join(terms, &flows.iter().map(|flow| flow.point).collect::<Vec<_>>());
        let ways: Vec<_> = flows.iter().map(|flow| (facts.came_by(terms, point, flow.point), flow)).collect();
        let merged = |k: usize| choose(terms, ways.iter().map(|(way, flow)| (*way, flow.values[k])));
        let values = (0..flows[0].values.len()).filter_map(merged).collect();
        Some(Flow {
            point,
            state: self.memory.join(ways.iter().map(|(way, flow)| (*way, flow.state)).collect()),
            values,
        })
    }

    fn cut_loop(&mut self, frame: &mut Frame, header: Block, flow: &mut Flow) {
        let (function, body) = (frame.function, Loop::new(frame.function, &frame.cfg, header));
        if body.insts().any(|inst| may_write(self.program, &inst.op, 0)) {
            flow.state = self.memory.unknown();
        }
        let (entered, first) = (flow.point, self.out.invariants.len());
        for (parameter, value) in flow.values.iter_mut().enumerate() {
            let initial = std::mem::replace(value, self.terms.unknown(self.terms.type_of(*value)));
            for (predicate, bound) in body.bounds(self.terms, parameter, initial, &frame.values) {
                let holds = self.terms.term(Node::Compare(predicate, *value, bound), Type::BOOL);
                let origin = Origin::Invariant { is_believed: false };
                flow.point = self.out.facts.add(flow.point, holds, function.blocks[header].exit_at, origin);
                let arrivals = if bound == initial { Vec::new() } else { vec![(entered, initial)] };
                self.out.invariants.push(Invariant { fact: flow.point, parameter, predicate, bound, arrivals });
            }
        }
        frame.guesses.insert(header, first..self.out.invariants.len());
    }

    fn exit(&mut self, frame: &mut Frame, block: Block, flow: Flow) {
        let data = &frame.function.blocks[block];
        let conditions = match &data.exit {
            Exit::Jump(edge) => return self.follow(frame, block, edge, flow.point, flow.state),
            Exit::Return(values) => return frame.returns.push(Flow { values: frame.terms(values), ..flow }),
            Exit::Unsupported(why) => return self.out.escapes.push((flow.point, why.clone())),
            Exit::Fail(_) => return,
            Exit::Branch { condition, .. } => vec![frame.term(*condition), not(self.terms, frame.term(*condition))],
            Exit::Switch { value, cases, .. } => {
                let (value, mut otherwise) = (frame.term(*value), truth(self.terms, true));
                let mut conditions = Vec::new();
                for &(bits, _) in cases {
                    let key = self.terms.constant(self.terms.type_of(value), bits);
                    let is_case = self.terms.term(Node::Compare(Order::Unsigned.eq(), value, key), Type::BOOL);
                    let is_other = not(self.terms, is_case);
                    otherwise = and(self.terms, otherwise, is_other);
                    conditions.push(is_case);
                }
                conditions.push(otherwise);
                conditions
            }
        };
        for (edge, condition) in data.exit.edges().zip(conditions) {
            let point = self.out.facts.add(flow.point, condition, tested_at(data), Origin::Branch);
            self.follow(frame, block, edge, point, flow.state);
        }
    }

    fn follow(&mut self, frame: &mut Frame, from: Block, edge: &Edge, point: Point, state: State) {
        let values = frame.terms(&edge.arguments);
        if !frame.cfg.is_retreating(from, edge.block) {
            return frame.incoming.entry(edge.block).or_default().push(Flow { point, state, values });
        }
        for invariant in &mut self.out.invariants[frame.guesses[&edge.block].clone()] {
            invariant.arrivals.push((point, values[invariant.parameter]));
        }
    }

    fn inst(&mut self, frame: &mut Frame, inst: &Inst, flow: &mut Flow) {
        let types: Vec<Type> = inst.results.iter().map(|&result| frame.function.values[result]).collect();
        let mut assume = |holds, origin| flow.point = self.out.facts.add(flow.point, holds, inst.at, origin);
        match inst.op {
            Op::Check { ok, fault } if !self.allowed.contains(&self.program.faults[fault].kind) => {
                assume(frame.term(ok), Origin::Check);
            }
            Op::Assume(holds) => assume(frame.term(holds), Origin::Type),
            Op::Probe { probe, .. } => self.out.marks.entry(probe).or_default().push(flow.point),
            Op::Store { address, value } => {
                let size = self.program.target.size_of(frame.function.values[value]);
                flow.state = self.memory.store(flow.state, frame.term(address), size, frame.term(value));
            }
            Op::Load { address } => {
                let value = self.memory.load(self.terms, self.program, flow.state, frame.term(address), types[0]);
                frame.define(&inst.results, &[value]);
            }
            Op::Call { callee, ref arguments } if self.admits(callee) => {
                let start = Flow { values: frame.terms(arguments), ..*flow };
                *flow = self.function(callee, start).unwrap_or_else(|| {
                    let point = self.out.facts.add(flow.point, truth(self.terms, false), inst.at, Origin::Check);
                    Flow { point, state: flow.state, values: self.unknowns(&types) }
                });
                frame.define(&inst.results, &flow.values);
            }
            ref op => {
                if may_write(self.program, op, 0) {
                    flow.state = self.memory.unknown();
                }
                let value = if let [ty] = types[..] { self.value(frame, op, term_type(ty)) } else { None };
                frame.define(&inst.results, &value.map_or_else(|| self.unknowns(&types), |value| vec![value]));
            }
        }
    }

    /// Whether to encode a call in place. The subject always is, once.
    fn admits(&mut self, callee: Func) -> bool {
        let function = &self.program.functions[callee];
        if !function.is_defined() || self.stack.contains(&callee) {
            return false;
        }
        let size = function.insts().count() + function.blocks.len();
        let fits = size <= LARGEST_CALLEE && self.spent + size <= MOST_IN_CALLEES && self.stack.len() < DEEPEST_CALL;
        let is_admitted = fits && is_reducible(&Cfg::new(function));
        self.spent += if is_admitted { size } else { 0 };
        is_admitted || callee == self.subject
    }

    /// `None` if nothing is known of it.
    fn value(&mut self, frame: &mut Frame, op: &Op, ty: Type) -> Option<Term> {
        let of = |value| frame.term(value);
        let node = match *op {
            Op::Const(bits) => Node::Const(bits),
            Op::Unary(op, a) => Node::Unary(op, of(a)),
            Op::Binary(op, a, b) => Node::Binary(op, of(a), of(b)),
            Op::Compare(predicate, a, b) => Node::Compare(predicate, of(a), of(b)),
            Op::Overflows(op, a, b) => Node::Overflows(op, of(a), of(b)),
            Op::Math(function, ref operands) => Node::Math(function, frame.terms(operands)),
            Op::Convert(Conversion::PointerToInt | Conversion::IntToPointer, a) => {
                return (self.terms.type_of(of(a)) == ty).then(|| of(a));
            }
            Op::Convert(conversion, a) => Node::Convert(conversion, of(a)),
            Op::Select { condition, if_true, if_false } => {
                return Some(select(self.terms, of(condition), of(if_true), of(if_false)));
            }
            Op::Offset { base, index, scale } => {
                return Some(self.memory.offset(self.terms, of(base), of(index), scale));
            }
            Op::GlobalAddress(global) => return Some(self.memory.object(self.terms, Some(global))),
            Op::SlotAddress(slot) => {
                return Some(*frame.slots[slot].get_or_insert_with(|| self.memory.object(self.terms, None)));
            }
            Op::Memory(MemoryOp::AllocateLocal, _) => return Some(self.memory.object(self.terms, None)),
            Op::Input(index) => {
                let Node::Const(cell) = *self.terms.node(of(index)) else { return None };
                let unknown = self.terms.unknown(ty);
                self.out.cells.insert(unknown, cell as usize);
                return Some(unknown);
            }
            _ => return None,
        };
        Some(self.terms.term(node, ty))
    }

    fn unknowns(&mut self, types: &[Type]) -> Vec<Term> {
        types.iter().map(|&ty| self.terms.unknown(term_type(ty))).collect()
    }
}

/// Where the condition itself is, which in a long `if` is not where the branch is.
fn tested_at(block: &ir::BlockData) -> Loc {
    let Exit::Branch { condition, .. } = block.exit else { return block.exit_at };
    let definition = block.insts.iter().rfind(|inst| inst.results == [condition] && inst.at != Loc::UNKNOWN);
    definition.map_or(block.exit_at, |inst| inst.at)
}
