//! A flat program with the graphs of its functions.

use ir::{Func, Op};
use rustc_hash::FxHashMap;
use subject::Universal;

use crate::graph::Graph;
use crate::meter::Meter;

pub(crate) struct Program<'a> {
    pub universal: &'a Universal,
    pub meter: &'a Meter<'a>,
    /// Of the defined functions that the entry can reach.
    pub graphs: &'a FxHashMap<Func, Graph<'a>>,
}

impl<'a> Program<'a> {
    pub fn entry(&self) -> &'a Graph<'a> {
        &self.graphs[&self.universal.entry]
    }

    /// How many values and blocks there are.
    pub fn size(&self) -> u64 {
        self.graphs.values().map(|graph| (graph.nodes.len() + graph.order.blocks.len()) as u64).sum()
    }
}

/// `None` if loops nest too deeply.
pub(crate) fn graphs<'a>(universal: &'a Universal, meter: &'a Meter<'a>) -> Option<FxHashMap<Func, Graph<'a>>> {
    let mut graphs = FxHashMap::default();
    let mut pending = vec![universal.entry];
    while let Some(func) = pending.pop() {
        let function = &universal.program.functions[func];
        if function.is_defined() && !graphs.contains_key(&func) {
            graphs.insert(func, Graph::new(universal, func, meter)?);
            let callee = |op: &Op| if let Op::Call { callee, .. } = *op { Some(callee) } else { None };
            pending.extend(function.insts().filter_map(|inst| callee(&inst.op)));
        }
    }
    Some(graphs)
}
