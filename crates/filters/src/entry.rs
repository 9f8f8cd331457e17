//! The ways by which states get their values at the head.

use ir::{Block, Value};

use crate::find::{States, incoming, indices};
use crate::{Filter, Place};

/// A value for each state, and where it is read.
pub(crate) type Arguments = Vec<(Place, Value)>;

const MOST_TRACED: usize = 64;

#[derive(Default)]
pub(crate) struct Ways {
    /// From outside: only their ranges count.
    pub starts: Vec<Arguments>,
    /// From an earlier visit of the head.
    pub rounds: Vec<Arguments>,
    /// Whether a round leaves the loop, so that values defined before the loop may change on the way.
    pub reenters: bool,
}

impl Ways {
    pub fn direct(filter: &Filter, states: States) -> Ways {
        let mut ways = Ways::default();
        for (from, arguments) in edges(filter, states) {
            ways.add(filter, from, arguments);
        }
        ways
    }

    /// For a filter that an outer loop runs again and again, as on blocks of samples, with its state carried over.
    pub fn carried(filter: &Filter, states: States) -> Option<Ways> {
        let mut ways = Ways::default();
        let (rounds, mut pending): (Vec<_>, Vec<_>) =
            edges(filter, states).partition(|&(from, _)| filter.cfg.dominates(filter.head, from));
        let mut seen = Vec::new();
        while let Some((from, arguments)) = pending.pop() {
            let Some(merge) = latest_merge(filter, from, &arguments) else {
                ways.add(filter, from, arguments);
                continue;
            };
            let parameters = &filter.function.blocks[merge].parameters;
            for (from, place, passed) in incoming(filter.function, filter.cfg, merge) {
                let earlier = |&(read_at, value): &(Place, Value)| {
                    parameters
                        .iter()
                        .position(|&other| other == value)
                        .map_or((read_at, value), |at| (place, passed[at]))
                };
                let next = (from, arguments.iter().map(earlier).collect());
                if !seen.contains(&next) {
                    seen.push(next.clone());
                    pending.push(next);
                }
            }
            if seen.len() > MOST_TRACED {
                return None;
            }
        }
        ways.reenters = !ways.rounds.is_empty();
        ways.rounds.extend(rounds.into_iter().map(|(_, arguments)| arguments));
        ways.reenters.then_some(ways)
    }

    fn add(&mut self, filter: &Filter, from: Block, arguments: Arguments) {
        if filter.cfg.dominates(filter.head, from) { &mut self.rounds } else { &mut self.starts }.push(arguments);
    }
}

fn edges<'f>(filter: &Filter<'f>, states: States) -> impl Iterator<Item = (Block, Arguments)> + use<'f> {
    let edges = incoming(filter.function, filter.cfg, filter.head);
    edges.map(move |(from, place, passed)| (from, indices(states).map(|index| (place, passed[index])).collect()))
}

/// The block that defines the latest of the arguments, if it does so as a parameter, and they can be traced past it.
fn latest_merge(filter: &Filter, from: Block, arguments: &Arguments) -> Option<Block> {
    let defines = |values: &[Value]| values.iter().any(|value| arguments.iter().any(|(_, wanted)| wanted == value));
    for block in std::iter::successors(Some(from), |&block| filter.cfg.immediate_dominator(block)) {
        let data = &filter.function.blocks[block];
        if block == filter.head || data.insts.iter().any(|inst| defines(&inst.results)) {
            return None;
        }
        if defines(&data.parameters) {
            return (!filter.cfg.predecessors(block).is_empty()).then_some(block);
        }
    }
    None
}
