//! Tells a volatile global that the project computes, as it does a ring buffer's index, from a flag or a reading.

use ir::{BinaryOp, Global};

use super::Lowerer;
use crate::module::{ItemKind, Linkage};
use crate::syntax::{BasicBlock, Instruction, Operand, Operation};
use crate::{MAX_DEPTH, Module};

impl Lowerer<'_, '_> {
    /// Whether any function, in reach or not, stores what it has computed in a global.
    pub(super) fn is_computed(&mut self, global: Global, name: &str) -> bool {
        let (module, library) = (self.module, self.linker.library);
        let is_private = module.defined(name).is_some_and(|at| module.items[at].linkage == Linkage::Local);
        *self.linker.computed.entry(global).or_insert_with(|| {
            let others = if is_private { Vec::new() } else { library.mentioning(name) };
            let mut others = others.into_iter().filter_map(|id| library.module(id).ok());
            computes(module, name) || others.any(|other| computes(&other, name))
        })
    }
}

fn computes(module: &Module, name: &str) -> bool {
    let mention = format!("@{name}");
    let functions = module.items.iter().filter(|item| item.kind == ItemKind::Function);
    functions.filter(|item| module.text[item.body.clone()].contains(&mention)).any(|item| {
        let Ok((header, _)) = module.declared_header(item) else { return false };
        let body = module.body(item, &header);
        body.iter().flat_map(|block| &block.instructions).any(|instruction| match &instruction.operation {
            Operation::Store { value, address } => {
                is_within(&address.operand, name) && is_calculated(&body, &value.operand)
            }
            _ => false,
        })
    })
}

/// Whether an address is a fixed place in a global.
fn is_within(address: &Operand, name: &str) -> bool {
    match address.uncast() {
        Operand::Global(global) => *global == name,
        Operand::Expression(operation) => {
            matches!(&**operation, Operation::ElementPointer { base, .. } if is_within(&base.operand, name))
        }
        _ => false,
    }
}

/// Constants are not, nor are readings, even with some bits set or cleared.
fn is_calculated<'a>(body: &'a [BasicBlock<'a>], mut value: &'a Operand<'a>) -> bool {
    for _ in 0..MAX_DEPTH {
        let &Operand::Local(name) = value else { return false };
        let found = body.iter().flat_map(|block| &block.instructions).find(|found| found.result == Some(name));
        let Some(Instruction { operation, volatile, .. }) = found else { return true };
        value = match operation {
            Operation::Cast(_, inner, _) | Operation::Binary(BinaryOp::And | BinaryOp::Or, inner, _) => &inner.operand,
            Operation::Load(..) => return !volatile,
            Operation::Call(call) => {
                return matches!(call.callee, Operand::Global(callee) if callee.starts_with("llvm."));
            }
            _ => return true,
        };
    }
    true
}
