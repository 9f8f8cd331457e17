//! Values that stand for other values.

use ir::{Function, SecondaryMap, Value, Variable};

#[derive(Default)]
pub(crate) struct Substitution {
    replacements: SecondaryMap<Value, Option<Value>>,
}

impl Substitution {
    /// `new` inherits the name of `old` if it has none. Definitions must be replaced before their uses are.
    pub fn replace(&mut self, variables: &mut SecondaryMap<Value, Option<Variable>>, old: Value, new: Value) {
        let new = self.resolve(new);
        self.replacements[old] = Some(new);
        if variables[new].is_none() && variables[old].is_some() {
            variables[new] = variables[old].take();
        }
    }

    pub fn resolve(&self, mut value: Value) -> Value {
        while let Some(next) = self.replacements[value] {
            value = next;
        }
        value
    }

    pub fn apply(&self, function: &mut Function) {
        if self.replacements.is_empty() {
            return;
        }
        let resolve = |value: &mut Value| *value = self.resolve(*value);
        for data in function.blocks.values_mut() {
            data.insts.iter_mut().for_each(|inst| inst.op.for_each_operand_mut(resolve));
            data.exit.for_each_operand_mut(resolve);
        }
    }
}
