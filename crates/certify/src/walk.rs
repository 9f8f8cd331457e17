//! Runs a flat program over all inputs of a region at once, and forks where a decision can go either way.

mod choose;
mod decide;
mod machine;
mod models;
mod trace;

use std::rc::Rc;

use ir::{Block, FaultId, Loc, Op, Phase, Predicate, SecondaryMap};
use search::Work;
use subject::{Primitive, Universal};
use taylor::{Cell, MAX_INPUTS, Model};

use crate::{Region, Span};
use machine::Machine;
pub use trace::{Kind, Node, Term, Trace};

#[derive(Clone)]
pub struct Walker<'a> {
    pub flat: &'a Universal,
    /// Of the Taylor models.
    pub order: usize,
    pub most_paths: usize,
    /// For all paths together. An instruction on constants is one step, and one on models is many.
    pub most_steps: u64,
    pub with_slopes: bool,
    /// A path returns at its last watch, before `ensures` is evaluated.
    pub skips_verdict: bool,
    /// A path returns as soon as `requires` has admitted it.
    only_admits: bool,
    /// For each block of the entry, how many of its instructions lead to a watch. All of them and more, if its exit does.
    before_last_watch: SecondaryMap<Block, usize>,
}

pub struct Walk {
    pub cell: Cell,
    pub paths: Vec<Path>,
    /// Whether every input of the region takes one of the paths.
    pub is_complete: bool,
    pub work: Work,
}

/// What the inputs that make the same decisions do. There may be no such input.
#[derive(Clone)]
pub struct Path {
    pub trace: Trace,
    /// Those that the region leaves open. Two paths share some, and then have one each that is the other's negation.
    pub decisions: Vec<Decision>,
    /// By their indices in the program's watches.
    pub watches: Vec<(usize, Term)>,
    pub end: End,
    /// How near any inequality of `ensures` or `approximates` comes to its limit.
    pub margin: Option<f64>,
}

#[derive(Clone, Debug, PartialEq)]
pub enum End {
    Returned,
    /// By `requires`.
    Rejected,
    /// By a failure that the contract allows.
    Excused,
    Failed(FaultId),
    /// The reason reads on from "it".
    Unsupported(String),
    OutOfSteps,
}

/// A comparison that is true on its path.
#[derive(Clone)]
pub struct Decision {
    pub at: Loc,
    pub phase: Phase,
    pub predicate: Predicate,
    pub left: Term,
    pub right: Term,
    /// `left - right`, where that is a number.
    pub(crate) gap: Option<Rc<Model>>,
    /// How far the gap may reach to the side on which the predicate is true.
    pub(crate) reach: f64,
}

const WORK_PER_STEP: Work = 6;
/// Each round carries a bound through one more relation of `requires`.
const NARROWING_ROUNDS: usize = 8;

impl<'a> Walker<'a> {
    pub fn new(flat: &'a Universal) -> Walker<'a> {
        let (order, most_paths) = match flat.inputs.len() {
            0 | 1 => (7, 64),
            2 => (4, 128),
            3 | 4 => (3, 256),
            _ => (2, 256),
        };
        Walker {
            flat,
            order,
            most_paths,
            most_steps: 3_000_000,
            with_slopes: false,
            skips_verdict: false,
            only_admits: false,
            before_last_watch: before_last_watch(flat),
        }
    }

    /// A box around the finite inputs that `requires` admits, unless there are none.
    pub fn range(&self) -> Option<Region> {
        let mut range = Region(self.flat.inputs.iter().map(|input| Span::whole(input.scalar)).collect());
        for _ in 0..NARROWING_ROUNDS {
            let walk = self.admission(&range);
            if !walk.is_complete {
                break;
            }
            let admitted = walk.paths.iter().filter(|path| path.end != End::Rejected);
            let narrower = admitted.map(|path| path.narrowed(&range)).reduce(|all, more| all.hull(&more))?;
            if narrower == range {
                break;
            }
            range = narrower;
        }
        Some(range)
    }

    /// Walks through `requires` alone.
    pub(crate) fn admission(&self, region: &Region) -> Walk {
        Walker { only_admits: true, most_paths: 1024, ..self.clone() }.walk(region)
    }

    pub fn walk(&self, region: &Region) -> Walk {
        let sides: Vec<_> = region.iter().take(MAX_INPUTS).map(Span::reals).collect();
        let cell = Cell::new(&sides, self.order, self.with_slopes);
        let (mut paths, mut steps) = (Vec::<Path>::new(), 0);
        let mut pending = vec![Machine::new(self, &cell, region)];
        while paths.len() + pending.len() <= self.most_paths
            && steps <= self.most_steps
            && let Some(machine) = pending.pop()
        {
            paths.extend(machine.finish(&mut steps, &mut pending));
        }
        let is_complete = pending.is_empty() && paths.iter().all(|path| path.end != End::OutOfSteps);
        drop(pending);
        Walk { cell, paths, is_complete, work: steps * WORK_PER_STEP }
    }
}

impl Path {
    /// The last value that a watch saw.
    pub fn watched(&self, watch: usize) -> Option<Term> {
        self.watches.iter().rev().find(|&&(index, _)| index == watch).map(|&(_, term)| term)
    }

    /// A part of the walked region that holds all inputs which take this path.
    pub fn narrowed(&self, region: &Region) -> Region {
        Region(region.iter().zip(&self.trace.nodes).map(|(span, input)| span.within(&input.set)).collect())
    }
}

fn before_last_watch(flat: &Universal) -> SecondaryMap<Block, usize> {
    let blocks = &flat.program.functions[flat.entry].blocks;
    let may_watch = |op: &Op| match op {
        Op::Call { callee, .. } => matches!(flat.primitives.get(callee), Some(Primitive::Watch(_))),
        _ => false,
    };
    let mut counts = SecondaryMap::new();
    for (id, block) in blocks.iter() {
        counts[id] = block.insts.iter().rposition(|inst| may_watch(&inst.op)).map_or(0, |last| last + 1);
    }
    let mut has_changed = true;
    while std::mem::take(&mut has_changed) {
        for (id, block) in blocks.iter().rev() {
            if counts[id] != usize::MAX && block.exit.edges().any(|edge| counts[edge.block] > 0) {
                (counts[id], has_changed) = (usize::MAX, true);
            }
        }
    }
    counts
}
