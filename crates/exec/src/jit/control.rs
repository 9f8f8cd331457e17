//! Blocks and the edges between them.

use cranelift_codegen::ir::{self as clif, BlockArg, InstBuilder};
use cranelift_frontend::Switch;
use ir::{Block, Edge, Exit, ProbeId};

use super::Mode;
use super::lower::Lowering;
use super::numeric::container;
use crate::cause::Cause;
use crate::plan::loop_location;

impl Lowering<'_, '_, '_> {
    pub fn block(&mut self, block: Block) -> clif::Block {
        self.blocks[block].unwrap_or_else(|| {
            let (lowered, data) = (self.b.create_block(), &self.function.blocks[block]);
            for &parameter in &data.parameters {
                self.values[parameter] = Some(self.b.append_block_param(lowered, container(self.type_of(parameter))));
            }
            if matches!(data.exit, Exit::Fail(_) | Exit::Unsupported(_)) {
                self.b.set_cold_block(lowered);
            }
            *self.blocks[block].insert(lowered)
        })
    }

    /// Blocks are started in reverse postorder, so only a loop header has edges still to come.
    pub fn start_block(&mut self, block: Block) {
        let lowered = self.block(block);
        self.b.switch_to_block(lowered);
        if !self.frame.cfg.is_loop_header(block) {
            self.b.seal_block(lowered);
        }
    }

    /// `branch_probe` is still to be joined to the path.
    pub fn exit(&mut self, block: Block, branch_probe: Option<ProbeId>) {
        let data = &self.function.blocks[block];
        self.at = Some(data.exit_at);
        // Edges that need code of their own.
        let mut landings = Vec::new();
        match &data.exit {
            Exit::Jump(edge) => self.follow(block, edge),
            Exit::Branch { condition, if_true, if_false } => {
                let [(yes, yes_arguments), (no, no_arguments)] = [if_true, if_false].map(|edge| {
                    if branch_probe.is_none() && !self.frame.cfg.is_retreating(block, edge.block) {
                        return (self.block(edge.block), self.edge_arguments(edge));
                    }
                    let landing = self.b.create_block();
                    landings.push((landing, edge));
                    (landing, Vec::new())
                });
                let condition = self.value(*condition);
                self.b.ins().brif(condition, yes, &yes_arguments, no, &no_arguments);
            }
            Exit::Switch { value, cases, default } => {
                let (mut switch, otherwise) = (Switch::new(), self.b.create_block());
                landings.push((otherwise, default));
                for (case, edge) in cases {
                    if !switch.entries().contains_key(case) {
                        let landing = self.b.create_block();
                        switch.set_entry(*case, landing);
                        landings.push((landing, edge));
                    }
                }
                let value = self.value(*value);
                switch.emit(self.b, value, otherwise);
            }
            Exit::Return(values) => self.leave(values),
            Exit::Fail(fault) => self.halt(Some(Cause::Fault(*fault))),
            Exit::Unsupported(_) => self.halt(Some(Cause::UnsupportedExit(self.func, block))),
        }
        for (index, (landing, edge)) in landings.into_iter().enumerate() {
            self.go_on_in(landing);
            if let Some(probe) = branch_probe {
                let outcome = self.word((index == 0).into());
                self.extend_path(probe, outcome);
            }
            self.follow(block, edge);
        }
    }

    fn follow(&mut self, from: Block, edge: &Edge) {
        if self.frame.cfg.is_retreating(from, edge.block) {
            self.at = Some(loop_location(self.function, from, edge.block));
            self.charge(1);
            if self.unit.mode == Mode::Repeats {
                self.watch_turn(edge);
            } else if self.record.is_some() {
                self.checkpoint_turn(edge);
            }
        }
        let (target, arguments) = (self.block(edge.block), self.edge_arguments(edge));
        self.b.ins().jump(target, &arguments);
    }

    fn edge_arguments(&self, edge: &Edge) -> Vec<BlockArg> {
        edge.arguments.iter().map(|&argument| self.value(argument).into()).collect()
    }
}
