//! Watches the outputs, and the numbers that clauses compare them with.

use contract::{Lowering, Storage};
use ir::{Loc, Type, Value};
use subject::{Continuity, Scalar, Watch, WatchedApproximation, WatchedOutput};

use super::Entry;
use super::objects::MAX_SPELLED_OUT;
use crate::entry::report::continuity_of;
use crate::entry::{Writer, monotonic};
use crate::plan::{Count, Items, Node};
use crate::universal::Parts;

impl Entry<'_> {
    /// Takes the place of `Writer::check`. `at` is the subject's place.
    pub(super) fn watch_and_check(&mut self, at: Loc) {
        let (writer, parts) = (&mut self.writer, &mut *self.parts);
        let (plan, contract) = (writer.plan, writer.contract);
        let mut outputs = Outputs { parts, at, word: plan.lengths.len() };
        if let (Some(node), Some(storage)) = (&plan.result, writer.lowering.result) {
            outputs.watch(writer, node, storage, "\\result".into());
        }
        for effect in &plan.effects {
            match writer.storage(effect) {
                Some(storage) => outputs.watch(writer, &effect.node, storage, effect.name.clone()),
                None => outputs.pass_over(&effect.node, effect.name.clone()),
            }
        }
        parts.claims.has_ensures = !contract.ensures.is_empty();
        parts.claims.continuity = watch_continuity(writer, parts, at);
        parts.claims.monotonic = monotonic(&mut writer.lowering, contract, plan);
        contract.ensures.iter().for_each(|claim| writer.lowering.check(claim));
        for approximation in &contract.approximations {
            writer.lowering.check_approximation(approximation, |lowering, compared| {
                let at = lowering.builder.at;
                let [result, reference, allowed] = [("result", 0), ("reference", 1), ("tolerance", 2)]
                    .map(|(name, k)| watch(lowering, parts, at, name, Scalar::F64, compared[k]));
                parts.claims.approximations.push(WatchedApproximation { result, reference, allowed, fault: None, at });
            });
        }
    }
}

fn watch(lowering: &mut Lowering, parts: &mut Parts, at: Loc, name: &str, scalar: Scalar, value: Value) -> usize {
    let watch = Watch::Variable { at, name: name.into(), scalar };
    parts.watch(lowering.program, &mut lowering.builder, watch, Some(value));
    parts.watches.len() - 1
}

fn watch_continuity(writer: &mut Writer, parts: &mut Parts, at: Loc) -> Continuity {
    continuity_of(writer.contract, |term, undecided| {
        let value = writer.lowering.value_or(term, undecided);
        let (name, scalar) = match writer.builder().type_of(value) {
            Type::F64 => ("tolerance", Scalar::F64),
            _ => ("discontinuous", Scalar::Bool),
        };
        watch(&mut writer.lowering, parts, at, name, scalar, value)
    })
}

struct Outputs<'a> {
    parts: &'a mut Parts,
    at: Loc,
    /// The next word of the subject that runs.
    word: usize,
}

impl Outputs<'_> {
    fn watch(&mut self, writer: &mut Writer, node: &Node, storage: Storage, name: String) {
        let is_fixed = |items: &Items| items.count == Count::Full && node.width() <= MAX_SPELLED_OUT;
        match (node, storage) {
            (Node::Number(number), _) => {
                let (value, scalar) = (writer.number_at(number, storage), number.scalar);
                let watch = watch(&mut writer.lowering, self.parts, self.at, &name, scalar, value);
                let word = writer.plan.has_cells.then_some(self.word);
                self.parts.claims.outputs.push(WatchedOutput { name, scalar, watch, word });
                self.word += 1;
            }
            (Node::Record(members), Storage::Memory(address)) => {
                for member in members {
                    let address = writer.builder().offset(address, member.offset as i64);
                    self.watch(writer, &member.node, Storage::Memory(address), format!("{name}.{}", member.name));
                }
            }
            (Node::Array(items), Storage::Memory(address)) if is_fixed(items) => {
                self.watch_items(writer, items, address, &name, true);
            }
            (Node::Pointer(items, _) | Node::Reference(items, _), _) if is_fixed(items) => {
                let (address, count) = (writer.scalar(storage, Type::Ptr), writer.constant(items.capacity));
                let bytes = writer.bytes(items, count);
                let is_there = writer.lowering.is_inside(address, bytes);
                let is_indexed = !items.is_single() || matches!(*items.item, Node::Number(_));
                writer.when(is_there, |writer| self.watch_items(writer, items, address, &name, is_indexed));
            }
            _ => self.pass_over(node, name),
        }
    }

    fn watch_items(&mut self, writer: &mut Writer, items: &Items, start: Value, name: &str, is_indexed: bool) {
        for index in 0..items.capacity as u64 {
            let address = writer.builder().offset(start, (index * items.size) as i64);
            let name = if is_indexed { format!("{name}[{index}]") } else { name.into() };
            self.watch(writer, &items.item, Storage::Memory(address), name);
        }
    }

    fn pass_over(&mut self, node: &Node, name: String) {
        self.parts.claims.unwatched.extend((node.width() > 0).then_some(name));
        self.word += node.width();
    }
}
