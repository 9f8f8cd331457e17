//! Works out how the source's parameters travel in the parameters that the compiler made of them.

use ir::{Parameter, Passing, Prototype, SourceType, TypeId};

use super::{DebugInfo, Node};
use crate::syntax::{BasicBlock, Formal, Header, Operation, Ty};

impl<'a> DebugInfo<'a> {
    pub fn prototype(&mut self, subprogram: &Node, header: &Header, body: &[BasicBlock]) -> Option<Prototype> {
        let module = self.module;
        let types = module.tuple(&module.node(subprogram.reference("type")?)?, "types");
        let (&result, declared) = types.split_first().unwrap_or((&None, &[]));
        let result = self.source_type(result);

        let (result_passing, mut formals) = match &header.parameters[..] {
            [first, rest @ ..] if first.attributes.is_result => (Passing::Indirect, rest),
            all => (Passing::Direct(module.passed_leaves(&header.result)), all),
        };
        let variables = self.parameter_variables(subprogram, body);
        let mut parameters = Vec::new();
        // A last `null` stands for `...`.
        for (number, &declared) in (1usize..).zip(declared.iter().flatten()) {
            let variable = variables.iter().find(|variable| variable.number("arg") == Some(number));
            let name = variable.and_then(|variable| variable.string("name")).unwrap_or_default();
            // The variable's own type is the one before an old-style definition's promotions.
            let ty = self.source_type(variable.and_then(|variable| variable.reference("type")).or(Some(declared)));
            let passing = self.passing(&name, ty, &mut formals)?;
            let name = if name.is_empty() { format!("arg{number}") } else { name };
            parameters.push(Parameter { name, ty, passing, declared_extent: None });
        }
        formals.is_empty().then_some(Prototype { parameters, result, result_passing })
    }

    fn parameter_variables(&self, subprogram: &Node, body: &[BasicBlock]) -> Vec<Node<'a>> {
        let in_entry = body.iter().take(1).flat_map(|block| &block.instructions);
        let described = in_entry.filter_map(|instruction| match instruction.operation {
            Operation::Variable { variable, .. } => Some(variable),
            _ => None,
        });
        let ids = self.module.tuple(subprogram, "retainedNodes").into_iter().flatten().chain(described);
        ids.filter_map(|id| self.module.node(id))
            .filter(|node| node.text("arg").is_some() && node.reference("scope") == Some(subprogram.id))
            .collect()
    }

    /// Takes the formals that carry one source parameter.
    fn passing(&self, name: &str, ty: TypeId, formals: &mut &[Formal]) -> Option<Passing> {
        let source = &self.program.types[ty];
        let is_its_own = |formal: &Formal| formal.name.split('.').next() == Some(name);
        if source.size(&self.program.types, self.program.target) == Some(0) && !formals.first().is_some_and(is_its_own)
        {
            return Some(Passing::Direct(Vec::new()));
        }
        let is_piece = |&(index, formal): &(usize, &Formal)| {
            formal.name.ends_with(&format!(".coerce{index}")) || formal.name == format!("{name}.{index}")
        };
        let pieces = formals.split_off(..formals.iter().enumerate().take_while(is_piece).count().max(1))?;
        if let [only] = pieces
            && only.ty == Ty::Ptr
            && !matches!(source, SourceType::Pointer { .. })
            && !only.name.contains(".coerce")
        {
            return Some(Passing::Indirect);
        }
        let fields = pieces.iter().map(|piece| piece.ty.clone()).collect();
        let leaves = self.module.leaves(&Ty::Struct { fields, packed: false });
        let stand_ins = || pieces.iter().flat_map(|piece| self.module.passed_leaves(&piece.ty)).collect();
        Some(Passing::Direct(leaves.unwrap_or_else(|_| stand_ins())))
    }
}
