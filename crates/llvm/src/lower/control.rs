//! Terminators, and phis as block parameters.

use ir::{Block, Edge, Exit, FaultKind, Value};

use super::{Lowered, Lowerer};
use crate::syntax::{Instruction, Operand, Operation, Ty};
use crate::unreadable;

/// A phi's name, type and incoming values.
type Phi<'a> = (&'a str, &'a Ty, &'a [(Operand<'a>, &'a str)]);

impl<'a> Lowerer<'a, '_> {
    /// Ends the block if the instruction is a terminator, and says whether it is.
    pub(super) fn terminator(&mut self, instruction: &'a Instruction<'a>) -> Lowered<bool> {
        let exit = match &instruction.operation {
            Operation::Jump(label) => self.jump(label)?,
            Operation::Invoke(call, label) => {
                self.call(call, instruction)?;
                self.jump(label)?
            }
            Operation::Branch(condition, if_true, if_false) => {
                let checked = match self.module.is_rust {
                    true => self.panic_check(condition, if_true, if_false)?,
                    false => self.sanitizer_check(condition, if_true, if_false)?,
                };
                match checked {
                    Some(next) => self.jump(next)?,
                    None => {
                        let condition = self.scalar(condition)?;
                        let mut edges = self.edges(&[if_true, if_false])?;
                        Exit::Branch { condition, if_false: edges.remove(1), if_true: edges.remove(0) }
                    }
                }
            }
            Operation::Switch { value, default, cases } => {
                let value = self.scalar(value)?;
                let mask = self.builder.type_of(value).mask();
                let (default, cases) = match cases.split_last() {
                    Some((last, others)) if self.is_impossible(default) => (last.1, others),
                    _ => (*default, &cases[..]),
                };
                let labels: Vec<&str> = std::iter::once(default).chain(cases.iter().map(|case| case.1)).collect();
                let mut edges = self.edges(&labels)?;
                let default = edges.remove(0);
                Exit::Switch { value, default, cases: cases.iter().map(|case| case.0 & mask).zip(edges).collect() }
            }
            Operation::Return(None) => Exit::Return(Vec::new()),
            Operation::Return(Some(value)) => Exit::Return(self.values(value)?),
            Operation::Unreachable => return Err(self.fail(FaultKind::Panic, "code marked unreachable is reached")),
            _ => return Ok(false),
        };
        self.builder.exit(exit);
        Ok(true)
    }

    pub(super) fn block_index(&self, label: &str) -> Lowered<usize> {
        let index = self.labels.get(label).copied().filter(|&index| index > 0);
        index.ok_or_else(|| unreadable(format_args!("a branch cannot lead to `{label}`")).into())
    }

    fn jump(&mut self, label: &str) -> Lowered<Exit> {
        Ok(Exit::Jump(self.edges(&[label])?.remove(0)))
    }

    /// One edge for each label. No target is made until all arguments are, so a failure leaves no stray block.
    fn edges(&mut self, labels: &[&str]) -> Lowered<Vec<Edge>> {
        let mut targets = Vec::with_capacity(labels.len());
        for label in labels {
            let index = self.block_index(label)?;
            targets.push((index, self.edge_arguments(index)?));
        }
        Ok(targets.into_iter().map(|(index, arguments)| Edge { block: self.reach(index), arguments }).collect())
    }

    fn edge_arguments(&mut self, target: usize) -> Lowered<Vec<Value>> {
        let from = &*self.body[self.current].label;
        let mut arguments = Vec::new();
        for (_, ty, incoming) in self.phis(target) {
            if self.module.leaves(ty).is_ok() {
                let value =
                    incoming.iter().find(|value| value.1 == from).ok_or_else(|| unreadable("a phi lacks an edge"))?;
                arguments.extend(self.operand(ty, &value.0)?);
            }
        }
        Ok(arguments)
    }

    fn reach(&mut self, index: usize) -> Block {
        if let Some(block) = self.blocks[index] {
            return block;
        }
        let block = self.builder.add_block(&[]);
        for (name, ty, _) in self.phis(index) {
            let function = &mut self.builder.function;
            let values = self.module.leaf_types(ty).map(|types| {
                let values: Vec<Value> = types.into_iter().map(|ty| function.values.push(ty)).collect();
                function.blocks[block].parameters.extend(&values);
                values
            });
            self.locals.insert(name, values);
        }
        self.blocks[index] = Some(block);
        self.waiting.insert(index);
        block
    }

    fn phis(&self, index: usize) -> impl Iterator<Item = Phi<'a>> + use<'a> {
        self.body[index].instructions.iter().map_while(|instruction| match &instruction.operation {
            Operation::Phi(ty, incoming) => Some((instruction.result?, ty, &incoming[..])),
            _ => None,
        })
    }
}
