//! One function, arranged for analysis: its values numbered in weak topological order, with definitions and users.

use std::cell::OnceCell;

use domains::Lattice;
use ir::{BinaryOp, Block, BlockData, Cfg, Exit, Func, Function, Op, OverflowOp, SecondaryMap, Type, Value};
use relations::Outline;
use rustc_hash::FxHashMap;
use subject::{Primitive, Universal};

use crate::Set;
use crate::meter::Meter;
use crate::order::{Order, Place};

/// How many tests for overflow on each side of an operation are linked to it.
const NEAREST_TESTS: usize = 2;
const NEAREST_KIN: usize = 8;

/// A value's number. Between two backward edges, an execution defines values in increasing order. The inputs come
/// first, and count as defined from the start.
pub(crate) type Key = usize;

pub(crate) struct Graph<'a> {
    pub function: &'a Function,
    pub meter: &'a Meter<'a>,
    pub cfg: Cfg,
    pub order: Order,
    pub outline: Outline<'a>,
    pub nodes: Vec<Node<'a>>,
    /// For each of the first keys, its index among the program's inputs.
    pub inputs: Vec<usize>,
    /// For each of the first keys, a value that has it.
    pub input_values: Vec<Value>,
    keys: SecondaryMap<Value, Key>,
    /// The first key of each place, and one more at the end.
    starts: Vec<Key>,
    live: OnceCell<SecondaryMap<Block, Vec<Value>>>,
}

pub(crate) struct Node<'a> {
    pub ty: Type,
    pub definition: Definition<'a>,
    pub operands: Vec<Key>,
    /// In increasing order.
    pub users: Vec<Key>,
    /// The values that say whether this sum, difference or product overflows.
    pub overflows: Vec<(OverflowOp, Key)>,
}

pub(crate) enum Definition<'a> {
    /// No function of other values.
    Opaque,
    Constant(u128),
    Pure(&'a Op),
    /// With the join of all entries.
    Table(&'a [u128], Box<Set>),
}

/// An operand, such that equal constants are one.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
enum Operand {
    Constant(u128),
    Variable(Key),
}

impl<'a> Graph<'a> {
    /// `None` if loops nest too deeply.
    pub fn new(universal: &'a Universal, func: Func, meter: &'a Meter<'a>) -> Option<Graph<'a>> {
        let function = &universal.program.functions[func];
        let cfg = Cfg::new(function);
        let mut graph = Graph {
            function,
            meter,
            order: Order::new(function, &cfg)?,
            cfg,
            nodes: Vec::new(),
            inputs: Vec::new(),
            input_values: Vec::new(),
            keys: SecondaryMap::with_default(Key::MAX),
            starts: Vec::new(),
            live: OnceCell::new(),
            outline: Outline::of(function),
        };
        if func == universal.entry {
            graph.number_inputs(universal);
        }
        for place in 0..graph.order.blocks.len() {
            graph.number_block(universal, place);
        }
        graph.starts.push(graph.nodes.len());
        graph.link_overflows();
        Some(graph)
    }

    fn number_inputs(&mut self, universal: &Universal) {
        let mut known = FxHashMap::default();
        for inst in self.function.insts() {
            if let Some(&Primitive::Input(index)) = primitive(universal, &inst.op) {
                let value = inst.results[0];
                self.keys[value] = *known.entry(index).or_insert_with(|| {
                    self.inputs.push(index);
                    self.input_values.push(value);
                    self.add(value, Definition::Opaque, Vec::new())
                });
            }
        }
    }

    fn number_block(&mut self, universal: &'a Universal, place: Place) {
        self.starts.push(self.nodes.len());
        let block = self.block(place);
        for &parameter in &block.parameters {
            self.add(parameter, Definition::Opaque, Vec::new());
        }
        for inst in &block.insts {
            for &result in &inst.results {
                if self.keys[result] != Key::MAX {
                    continue;
                }
                let ty = self.function.values[result];
                let mut operands = Vec::new();
                inst.op.for_each_operand(|operand| operands.push(self.keys[operand]));
                let on_numbers = ty != Type::Ptr && operands.iter().all(|&key| self.nodes[key].ty != Type::Ptr);
                match (&inst.op, primitive(universal, &inst.op)) {
                    (&Op::Const(bits), _) if on_numbers => self.add(result, Definition::Constant(bits), operands),
                    (op, _) if on_numbers && op.is_pure() => self.add(result, Definition::Pure(op), operands),
                    (_, Some(Primitive::Table(entries))) => {
                        let all = entries.iter().fold(Set::bottom(ty), |all, &bits| all.join(&Set::constant(ty, bits)));
                        self.add(result, Definition::Table(entries, Box::new(all)), operands)
                    }
                    _ => self.add(result, Definition::Opaque, Vec::new()),
                };
            }
        }
    }

    fn add(&mut self, value: Value, definition: Definition<'a>, operands: Vec<Key>) -> Key {
        let key = self.nodes.len();
        for &operand in &operands {
            if self.nodes[operand].users.last() != Some(&key) {
                self.nodes[operand].users.push(key);
            }
        }
        self.keys[value] = key;
        let ty = self.function.values[value];
        self.nodes.push(Node { ty, definition, operands, users: Vec::new(), overflows: Vec::new() });
        key
    }

    fn link_overflows(&mut self) {
        let mut tests: FxHashMap<_, Vec<Key>> = FxHashMap::default();
        for (key, node) in self.nodes.iter().enumerate() {
            if let Definition::Pure(&Op::Overflows(op, ..)) = node.definition {
                tests.entry(self.arithmetic(op, node)).or_default().push(key);
            }
        }
        for key in 0..self.nodes.len() {
            let kinds = match self.nodes[key].definition {
                Definition::Pure(Op::Binary(BinaryOp::Add, ..)) => [OverflowOp::SAdd, OverflowOp::UAdd],
                Definition::Pure(Op::Binary(BinaryOp::Sub, ..)) => [OverflowOp::SSub, OverflowOp::USub],
                Definition::Pure(Op::Binary(BinaryOp::Mul, ..)) => [OverflowOp::SMul, OverflowOp::UMul],
                _ => continue,
            };
            for op in kinds {
                let Some(tests) = tests.get(&self.arithmetic(op, &self.nodes[key])) else { continue };
                let middle = tests.partition_point(|&test| test < key);
                for &test in &tests[middle.saturating_sub(NEAREST_TESTS)..tests.len().min(middle + NEAREST_TESTS)] {
                    self.nodes[key].overflows.push((op, test));
                    let users = &mut self.nodes[test].users;
                    users.insert(users.partition_point(|&user| user < key), key);
                }
            }
        }
    }

    fn arithmetic(&self, op: OverflowOp, node: &Node) -> (OverflowOp, Type, [Operand; 2]) {
        let mut operands = [0, 1].map(|at| match self.nodes[node.operands[at]].definition {
            Definition::Constant(bits) => Operand::Constant(bits),
            _ => Operand::Variable(node.operands[at]),
        });
        if !matches!(op, OverflowOp::SSub | OverflowOp::USub) {
            operands.sort_unstable();
        }
        (op, self.nodes[node.operands[0]].ty, operands)
    }

    /// `None` in a block that nothing leads to.
    pub fn find(&self, value: Value) -> Option<Key> {
        Some(self.keys[value]).filter(|&key| key != Key::MAX)
    }

    pub fn key(&self, value: Value) -> Key {
        self.keys[value]
    }

    pub fn block(&self, place: Place) -> &'a BlockData {
        &self.function.blocks[self.order.blocks[place]]
    }

    /// The keys that a place defines, its parameters first.
    pub fn keys_of(&self, place: Place) -> std::ops::Range<Key> {
        self.starts[place]..self.starts[place + 1]
    }

    pub fn constant(&self, key: Key) -> Option<u128> {
        if let Definition::Constant(bits) = self.nodes[key].definition { Some(bits) } else { None }
    }

    /// Whether two values are computed from a common one in a few steps.
    pub fn are_akin(&self, a: Key, b: Key) -> bool {
        let kin = |key: Key| {
            let (mut kin, mut next) = (vec![key], 0);
            while let Some(&key) = kin.get(next).filter(|_| kin.len() < NEAREST_KIN) {
                kin.extend(self.nodes[key].operands.iter().filter(|&&operand| self.constant(operand).is_none()));
                next += 1;
            }
            kin
        };
        let others = kin(b);
        kin(a).iter().any(|key| others.contains(key))
    }

    /// Whether the value only chooses a cell of an array, as `index == 3 ? new : old` does.
    pub fn picks_cell(&self, key: Key) -> bool {
        let selects = |&user: &Key| matches!(self.nodes[user].definition, Definition::Pure(Op::Select { .. }));
        let node = &self.nodes[key];
        matches!(node.definition, Definition::Pure(Op::Compare(test, a, _))
            if test.less == test.greater && self.function.values[*a] == Type::I64)
            && !node.users.is_empty()
            && node.users.iter().all(selects)
    }

    /// Whether a block is only there to report a failure.
    pub fn always_fails(&self, block: Block) -> bool {
        let data = &self.function.blocks[block];
        let fails = |op: &Op| matches!(*op, Op::Check { ok, .. } if self.constant(self.key(ok)) == Some(0));
        matches!(data.exit, Exit::Fail(_)) || data.insts.iter().any(|inst| fails(&inst.op))
    }

    /// The block's parameters count, and so do the function's, since its summary speaks of them.
    pub fn is_live_into(&self, block: Block, value: Value) -> bool {
        self.live.get_or_init(|| self.cfg.live_in(self.function))[block].binary_search(&value).is_ok()
            || [block, Block::ENTRY].iter().any(|&block| self.function.blocks[block].parameters.contains(&value))
    }
}

pub(crate) fn primitive<'a>(universal: &'a Universal, op: &Op) -> Option<&'a Primitive> {
    if let Op::Call { callee, .. } = op { universal.primitives.get(callee) } else { None }
}
