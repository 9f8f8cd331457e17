//! Functions: blocks with parameters, instructions, and stack slots.

use cranelift_entity::{PrimaryMap, SecondaryMap};

use crate::{Block, FaultId, Loc, Op, Prototype, Slot, Type, Value, Variable};

/// A function with no blocks is declared only. Unless it has a host, calling it ends the execution as unsupported.
#[derive(Clone, Debug)]
pub struct Function {
    /// The name that a person knows it by.
    pub name: String,
    pub at: Loc,
    pub signature: Signature,
    /// The signature as the source has it.
    pub prototype: Option<Prototype>,
    /// The entry's parameters are the function's, and no edge leads to it.
    pub blocks: PrimaryMap<Block, BlockData>,
    pub values: PrimaryMap<Value, Type>,
    pub slots: PrimaryMap<Slot, SlotData>,
    /// The source variable that a value was assigned to.
    pub variables: SecondaryMap<Value, Option<Variable>>,
    pub host: Option<Host>,
}

/// Stands in for the body of a pure function from doubles to a double, and gives the steps that it took as well.
/// Only executors look at it: to an analysis, the function is one of which nothing is known.
#[derive(Clone)]
pub struct Host(pub std::sync::Arc<HostFn>);

type HostFn = dyn Fn(&[f64]) -> (f64, u64) + Send + Sync + std::panic::RefUnwindSafe;

impl std::fmt::Debug for Host {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        f.write_str("Host")
    }
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Signature {
    pub parameters: Vec<Type>,
    pub results: Vec<Type>,
}

#[derive(Clone, Debug)]
pub struct BlockData {
    pub parameters: Vec<Value>,
    pub insts: Vec<Inst>,
    pub exit: Exit,
    pub exit_at: Loc,
}

#[derive(Clone, Debug)]
pub struct Inst {
    pub results: Vec<Value>,
    pub op: Op,
    pub at: Loc,
    /// Added by a compiler or by seamline to compute a check, and so no decision of the user's.
    pub synthetic: bool,
}

/// A slot starts each call zeroed.
#[derive(Clone, Debug)]
pub struct SlotData {
    pub size: u64,
    pub variable: Option<Variable>,
}

/// How control leaves a block.
#[derive(Clone, Debug)]
pub enum Exit {
    Jump(Edge),
    Branch {
        condition: Value,
        if_true: Edge,
        if_false: Edge,
    },
    Switch {
        value: Value,
        cases: Vec<(u128, Edge)>,
        default: Edge,
    },
    Return(Vec<Value>),
    Fail(FaultId),
    /// The code goes on in a way that seamline cannot follow. The reason reads on from "it": "uses inline assembly".
    Unsupported(String),
}

#[derive(Clone, Debug)]
pub struct Edge {
    pub block: Block,
    pub arguments: Vec<Value>,
}

impl From<Block> for Edge {
    fn from(block: Block) -> Edge {
        Edge { block, arguments: Vec::new() }
    }
}

impl Function {
    /// A declaration, until it is given blocks.
    pub fn new(name: impl Into<String>, signature: Signature) -> Function {
        Function {
            name: name.into(),
            at: Loc::UNKNOWN,
            signature,
            prototype: None,
            blocks: PrimaryMap::new(),
            values: PrimaryMap::new(),
            slots: PrimaryMap::new(),
            variables: SecondaryMap::new(),
            host: None,
        }
    }

    pub fn is_defined(&self) -> bool {
        !self.blocks.is_empty()
    }

    /// Adds an empty block, whose exit is still to be set.
    pub fn add_block(&mut self, parameter_types: &[Type]) -> Block {
        let parameters = parameter_types.iter().map(|&ty| self.values.push(ty)).collect();
        self.blocks.push(BlockData {
            parameters,
            insts: Vec::new(),
            exit: Exit::Unsupported(String::new()),
            exit_at: Loc::UNKNOWN,
        })
    }

    pub fn insts(&self) -> impl Iterator<Item = &Inst> {
        self.blocks.values().flat_map(|block| &block.insts)
    }
}

impl Exit {
    pub fn edges(&self) -> impl Iterator<Item = &Edge> {
        let (cases, first, second): (&[(u128, Edge)], _, _) = match self {
            Exit::Jump(edge) => (&[], Some(edge), None),
            Exit::Branch { if_true, if_false, .. } => (&[], Some(if_true), Some(if_false)),
            Exit::Switch { cases, default, .. } => (cases, Some(default), None),
            Exit::Return(_) | Exit::Fail(_) | Exit::Unsupported(_) => (&[], None, None),
        };
        cases.iter().map(|(_, edge)| edge).chain(first).chain(second)
    }

    pub fn edges_mut(&mut self) -> impl Iterator<Item = &mut Edge> {
        let (cases, first, second): (&mut [(u128, Edge)], _, _) = match self {
            Exit::Jump(edge) => (&mut [], Some(edge), None),
            Exit::Branch { if_true, if_false, .. } => (&mut [], Some(if_true), Some(if_false)),
            Exit::Switch { cases, default, .. } => (cases, Some(default), None),
            Exit::Return(_) | Exit::Fail(_) | Exit::Unsupported(_) => (&mut [], None, None),
        };
        cases.iter_mut().map(|(_, edge)| edge).chain(first).chain(second)
    }

    /// Visits every value that the exit reads, the arguments of its edges included.
    pub fn for_each_operand(&self, mut visit: impl FnMut(Value)) {
        match self {
            Exit::Branch { condition: value, .. } | Exit::Switch { value, .. } => visit(*value),
            Exit::Return(values) => values.iter().copied().for_each(&mut visit),
            Exit::Jump(_) | Exit::Fail(_) | Exit::Unsupported(_) => {}
        }
        self.edges().flat_map(|edge| &edge.arguments).copied().for_each(visit);
    }

    pub fn for_each_operand_mut(&mut self, mut visit: impl FnMut(&mut Value)) {
        match self {
            Exit::Branch { condition: value, .. } | Exit::Switch { value, .. } => visit(value),
            Exit::Return(values) => values.iter_mut().for_each(&mut visit),
            Exit::Jump(_) | Exit::Fail(_) | Exit::Unsupported(_) => {}
        }
        self.edges_mut().flat_map(|edge| &mut edge.arguments).for_each(visit);
    }
}
