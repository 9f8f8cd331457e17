//! Value numbering over the dominator tree, after Briggs, Cooper and Simpson (1997). It also answers each `Recall`
//! from the `Note`s that dominate it.

use std::cmp::Ordering;

use ir::{BinaryOp, Block, Builder, Cfg, Function, Inst, Op, Order, Predicate, SecondaryMap, Type, Value};
use rustc_hash::FxHashMap;
use subject::Primitive;

use super::Meanings;
use crate::primitives::Intrinsic;

/// How many stores back a load looks for its element.
const FARTHEST_NOTE: usize = 4;

/// Says whether anything was rewritten. What is left unused is to be swept.
pub(super) fn number(function: &mut Function, meanings: &Meanings, is_last: bool) -> bool {
    let cfg = Cfg::new(function);
    let mut numberer = Numberer {
        builder: Builder::resume(std::mem::replace(function, Function::new("", Default::default())), Block::ENTRY),
        meanings,
        is_last,
        replacements: SecondaryMap::new(),
        definitions: SecondaryMap::new(),
        known: FxHashMap::default(),
        trail: Vec::new(),
        changed: false,
    };
    let mut pending = vec![(Block::ENTRY, 0)];
    while let Some((block, inherited)) = pending.pop() {
        for key in numberer.trail.drain(inherited..) {
            numberer.known.remove(&key);
        }
        numberer.block(block);
        pending.extend(cfg.dominator_children(block).iter().rev().map(|&child| (child, numberer.trail.len())));
    }
    *function = numberer.builder.finish();
    numberer.changed
}

#[derive(Clone, PartialEq, Eq, Hash)]
enum Key {
    Result(Op, Type),
    /// A version and an index.
    Element(Value, Value),
}

struct Numberer<'a> {
    builder: Builder,
    meanings: &'a Meanings<'a>,
    is_last: bool,
    replacements: SecondaryMap<Value, Option<Value>>,
    definitions: SecondaryMap<Value, Option<Op>>,
    known: FxHashMap<Key, Value>,
    /// The keys of `known`, oldest first.
    trail: Vec<Key>,
    changed: bool,
}

impl Numberer<'_> {
    fn block(&mut self, block: Block) {
        self.builder.block = block;
        for mut inst in std::mem::take(&mut self.builder.function.blocks[block].insts) {
            (self.builder.at, self.builder.synthetic) = (inst.at, inst.synthetic);
            inst.op.for_each_operand_mut(|value| *value = self.replacements[*value].unwrap_or(*value));
            match self.answer(&inst) {
                Some(values) => {
                    self.changed = true;
                    inst.results.iter().zip(values).for_each(|(&old, new)| self.replace(old, new));
                }
                None => self.keep(inst),
            }
        }
        let exit = &mut self.builder.function.blocks[block].exit;
        exit.for_each_operand_mut(|value| *value = self.replacements[*value].unwrap_or(*value));
    }

    fn replace(&mut self, old: Value, new: Value) {
        self.replacements[old] = Some(new);
        let variables = &mut self.builder.function.variables;
        if variables[new].is_none() && variables[old].is_some() {
            variables[new] = variables[old].take();
        }
    }

    fn keep(&mut self, inst: Inst) {
        if let [result] = inst.results[..] {
            self.definitions[result] = Some(inst.op.clone());
            if let Some(key) = self.key(&inst.op, self.builder.type_of(result)) {
                self.learn(key, result);
            }
        }
        self.builder.append(inst.op, inst.results);
    }

    fn learn(&mut self, key: Key, value: Value) {
        if !self.known.contains_key(&key) {
            self.known.insert(key.clone(), value);
            self.trail.push(key);
        }
    }

    fn key(&self, op: &Op, ty: Type) -> Option<Key> {
        let is_pure = match op {
            Op::Call { callee, .. } => {
                matches!(self.meanings.primitives.get(callee), Some(Primitive::Table(_) | Primitive::EmptyBag))
            }
            _ => op.is_pure(),
        };
        is_pure.then(|| Key::Result(op.clone(), ty))
    }

    /// The values that stand for the results, if the instruction is not needed.
    fn answer(&mut self, inst: &Inst) -> Option<Vec<Value>> {
        if let Op::Call { callee, arguments } = &inst.op
            && let Some(marker) = self.meanings.markers.get(callee)
        {
            return self.marker(marker, arguments, &inst.results);
        }
        let [result] = inst.results[..] else { return None };
        let ty = self.builder.type_of(result);
        let known = self.key(&inst.op, ty).and_then(|key| self.known.get(&key).copied());
        known.or_else(|| self.rewrite(&inst.op, ty)).map(|value| vec![value])
    }

    fn marker(&mut self, marker: &Intrinsic, arguments: &[Value], results: &[Value]) -> Option<Vec<Value>> {
        match (marker, arguments) {
            (Intrinsic::Note, &[version, index, value]) => {
                self.learn(Key::Element(version, index), value);
                self.is_last.then(Vec::new)
            }
            (Intrinsic::Recall, &[version, index]) => match self.recall(version, index, FARTHEST_NOTE) {
                Some(value) => Some(vec![self.value(Op::Const(1), Type::BOOL), value]),
                None if self.is_last => {
                    Some(results.iter().map(|&result| self.value(Op::Const(0), self.builder.type_of(result))).collect())
                }
                None => None,
            },
            _ => None,
        }
    }

    fn recall(&mut self, version: Value, index: Value, reach: usize) -> Option<Value> {
        if let Some(&value) = self.known.get(&Key::Element(version, index)) {
            return Some(value);
        }
        let Some(Op::Call { callee, arguments }) = &self.definitions[version] else { return None };
        let (Some(Intrinsic::Step), &[before, stored_at]) = (self.meanings.markers.get(callee), &arguments[..]) else {
            return None;
        };
        // Until the last round, the two indices may yet turn out to be one value.
        let if_true = *self.known.get(&Key::Element(version, stored_at)).filter(|_| self.is_last && reach > 0)?;
        let if_false = self.recall(before, index, reach - 1)?;
        let condition = self.value(Op::Compare(Order::Signed.eq(), index, stored_at), Type::BOOL);
        Some(self.value(Op::Select { condition, if_true, if_false }, self.builder.type_of(if_true)))
    }

    fn rewrite(&mut self, op: &Op, ty: Type) -> Option<Value> {
        match *op {
            Op::Compare(predicate, a, b) if a == b && predicate.order != Order::Float => {
                Some(self.value(Op::Const(predicate.holds(Some(Ordering::Equal)).into()), ty))
            }
            Op::Compare(predicate, a, b) => self.compare_choice(predicate, a, b),
            Op::Binary(BinaryOp::Sub | BinaryOp::Xor, a, b) if a == b => Some(self.value(Op::Const(0), ty)),
            Op::Binary(BinaryOp::And | BinaryOp::Or, a, b) if a == b => Some(a),
            Op::Select { condition, if_true, if_false } if ty == Type::BOOL => {
                match (self.constant(if_true), self.constant(if_false)) {
                    (Some(1), Some(0)) => Some(condition),
                    (_, Some(0)) => Some(self.value(Op::Binary(BinaryOp::And, condition, if_true), ty)),
                    (Some(1), _) => Some(self.value(Op::Binary(BinaryOp::Or, condition, if_false), ty)),
                    _ => None,
                }
            }
            Op::Call { callee, ref arguments } => match (self.meanings.primitives.get(&callee)?, &arguments[..]) {
                (Primitive::Pick, &[bag, other]) => match &self.definitions[bag] {
                    Some(Op::Call { callee, .. })
                        if self.meanings.primitives.get(callee) == Some(&Primitive::EmptyBag) =>
                    {
                        Some(other)
                    }
                    _ => None,
                },
                _ => None,
            },
            _ => None,
        }
    }

    /// A comparison of a constant with a choice between two.
    fn compare_choice(&mut self, predicate: Predicate, choice: Value, other: Value) -> Option<Value> {
        let Some(Op::Select { condition, if_true, if_false }) = self.definitions[choice] else { return None };
        let (ty, op) = (self.builder.type_of(choice), Op::Compare(predicate, choice, other));
        let outcome = |arm| ir::evaluate(&op, &[(ty, self.constant(arm)?), (ty, self.constant(other)?)], Type::BOOL);
        Some(match (outcome(if_true)?, outcome(if_false)?) {
            (1, 0) => condition,
            (0, 1) => {
                let one = self.value(Op::Const(1), Type::BOOL);
                self.value(Op::Binary(BinaryOp::Xor, condition, one), Type::BOOL)
            }
            (bit, _) => self.value(Op::Const(bit), Type::BOOL),
        })
    }

    fn constant(&self, value: Value) -> Option<u128> {
        if let Some(Op::Const(bits)) = self.definitions[value] { Some(bits) } else { None }
    }

    fn value(&mut self, op: Op, ty: Type) -> Value {
        if let Some(&known) = self.known.get(&Key::Result(op.clone(), ty)) {
            return known;
        }
        let result = self.builder.function.values.push(ty);
        self.keep(Inst { results: vec![result], op, at: self.builder.at, synthetic: self.builder.synthetic });
        result
    }
}
