//! What holds between two nodes, and how the states at the ends of two segments are made to meet.

use std::rc::Rc;

use ir::{Block, Type, Value};
use rustc_hash::FxHashMap;
use solve::{Conflict, Term};

use crate::build::Build;
use crate::contents::{Contents, Layer};
use crate::graph::{ObjectId, Root};
use crate::machine::{Machine, term_type};
use crate::memory::{Memory, address_of};

/// The live values and the memory.
#[derive(Clone, Debug)]
pub struct State {
    pub(crate) values: FxHashMap<Value, Term>,
    pub(crate) memory: Memory,
}

/// The unknowns that stand for a node's input until the path to it is known.
#[derive(Clone, Debug, Default)]
pub struct Opening {
    values: Vec<(Value, Term)>,
    objects: Vec<(ObjectId, u32)>,
    sizes: Vec<(ObjectId, Term)>,
}

impl Machine<'_> {
    /// The input of the entry's first node.
    pub fn start(&mut self) -> State {
        State { values: FxHashMap::default(), memory: self.initial_memory() }
    }

    /// The input of `node`, some way after `earlier`. Only what the nodes `between`, in increasing order, can change
    /// is unknown.
    pub fn open(&mut self, earlier: &State, between: &[Block], node: Block) -> (State, Opening) {
        let graph = self.graph;
        let kept = |value: Value| {
            let home = graph.homes[value].filter(|home| between.binary_search(home).is_err());
            home.and(earlier.values.get(&value).copied())
        };
        let object_of = |machine: &mut Self, root: Option<Root>| match root? {
            Root::Object(object) => Some(object),
            Root::Value(value) if between.binary_search(&graph.homes[value]?).is_ok() => None,
            Root::Value(_) => {
                let (_, &pointer) = earlier.values.iter().find(|(value, _)| graph.roots[**value] == root)?;
                machine.split(pointer).map(|(object, _)| object)
            }
        };
        let (mut values, mut opening) = (FxHashMap::default(), Opening::default());
        let parameters = graph.function.blocks[node].parameters.iter().map(|&value| (value, None));
        for (value, kept) in parameters.chain(graph.nodes[node].live.iter().map(|&value| (value, kept(value)))) {
            let term = kept.unwrap_or_else(|| {
                let ty = graph.function.values[value];
                let mut term = self.solver.terms.unknown(term_type(ty));
                if let Some(object) = object_of(self, graph.roots[value]).filter(|_| ty == Type::Ptr) {
                    term = self.solver.terms.plus(term, address_of(object));
                }
                opening.values.push((value, term));
                term
            });
            values.insert(value, term);
        }
        let writes = between.iter().flat_map(|&block| &graph.nodes[block].writes);
        let written: Option<Vec<ObjectId>> = writes.map(|&root| object_of(self, root)).collect();
        let mut memory = Rc::clone(&earlier.memory);
        for id in earlier.memory.keys().filter(|id| written.as_ref().is_none_or(|written| written.contains(id))) {
            let unknown = self.next_unknown();
            let contents = Contents::new(Layer::Unknown(unknown));
            Rc::make_mut(&mut memory).entry(*id).and_modify(|object| object.contents = contents);
            opening.objects.push((*id, unknown));
        }
        if between.iter().any(|&block| graph.nodes[block].frees) {
            for (&id, object) in Rc::make_mut(&mut memory).range_mut(self.first_allocated()..) {
                object.size = self.solver.terms.unknown(Type::I64);
                opening.sizes.push((id, object.size));
            }
        }
        self.own_work += (values.len() + memory.len() + between.len() / 8) as u64;
        (State { values, memory }, opening)
    }

    /// Assumes that the unknowns of an opening are what `state` arrives with.
    pub fn meet(&mut self, state: &State, opening: &Opening) -> Result<(), Conflict> {
        for &(value, unknown) in &opening.values {
            let Some(&actual) = state.values.get(&value) else { continue };
            match (self.split_pointer(value, unknown), self.split_pointer(value, actual)) {
                (Some((one, a)), Some((other, b))) if one == other => self.solver.equate(a, b)?,
                _ => self.solver.equate(unknown, actual)?,
            }
        }
        for (id, unknown) in &opening.sizes {
            let Some(object) = state.memory.get(id) else { continue };
            self.solver.equate(*unknown, object.size)?;
        }
        for (id, unknown) in &opening.objects {
            let Some(object) = state.memory.get(id) else { continue };
            for (read, actual) in self.tie(*unknown, &object.contents) {
                self.solver.equate(read, actual)?;
            }
        }
        Ok(())
    }

    pub(crate) fn split_pointer(&mut self, value: Value, term: Term) -> Option<(ObjectId, Term)> {
        if self.graph.function.values[value] == Type::Ptr { self.split(term) } else { None }
    }
}
