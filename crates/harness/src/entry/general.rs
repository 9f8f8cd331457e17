//! An entry that stands for every call that `requires` admits, where the one that runs stands for some.

use contract::{Kind, Storage, Term};
use ir::{Block, Exit, Function, Type};

use super::{Index, Writer};
use crate::path::Root;
use crate::plan::Node;

impl Writer<'_> {
    /// The builder's function has a pointer for each parameter of the subject.
    pub(super) fn general(mut self) -> Option<Function> {
        let (plan, (subject, prototype)) = (self.plan, self.subject);
        for (input, cells) in plan.inputs.iter().zip(plan.cells()) {
            let Root::Parameter(index) = input.root else { continue };
            let (anywhere, cell) = (self.builder().parameters(Block::ENTRY)[index], Index::fixed(cells.start));
            self.lowering.variables[index] = Some(match &input.node {
                Node::Number(number) => Storage::Value(self.number(number, cell)),
                &Node::Wide { signed } => Storage::Value(self.wide(signed, cell)),
                Node::Reference(..) | Node::Pointer(..) => Storage::Value(anywhere),
                Node::Nothing if self.lowering.program.types[input.ty].scalar() == Some(Type::Ptr) => {
                    Storage::Value(anywhere)
                }
                _ => Storage::Memory(anywhere),
            });
        }
        let runs_code = |part: &Term| matches!(part.kind, Kind::Call(_) | Kind::Quantifier { .. } | Kind::OverReals(_));
        for (index, claim) in self.contract.requires.iter().enumerate() {
            if !plan.granted.contains(&index) && !claim.term.any(&runs_code) {
                // Unlike an assumption, a check lets pass what it cannot decide.
                self.lowering.check(claim);
            }
        }
        self.builder().at = self.at;
        let arguments: Vec<Storage> = self.lowering.variables.iter().flatten().copied().collect();
        let (values, _) = self.lowering.pass_arguments(prototype, &arguments);
        self.lowering.call(subject, values)?;
        self.builder().exit(Exit::Return(Vec::new()));
        Some(self.lowering.builder.finish())
    }
}
