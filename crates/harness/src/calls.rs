//! A sequence of calls: which inputs carry over, and where each call's own cells and words are.
//!
//! The first call has the cells that a single call would. Then comes the count, and a row for each later call.

use std::ops::Range;

use contract::{IntRange, Term};
use subject::{Calls, Length, Shape};

use crate::layout::{Layout, count_cell};
use crate::path::{Path, Root};
use crate::plan::Plan;
use crate::{Refusal, Request};

const MAX_CELLS: usize = 1 << 22;
/// The most words for the state that carries over, at all calls together. Every run pays for them.
const MAX_STATE_WORDS: usize = 16_384;

pub struct Sequence {
    /// The most calls.
    pub most: usize,
    /// The parameters that each call has to itself, and their cells at the first.
    pub fresh: Vec<(Root, Range<usize>)>,
    pub count_cell: usize,
    pub begun_word: usize,
    /// From here on, a row of the plan's lengths for each call.
    pub lengths_word: usize,
    /// From here on, a row of the `recorded` effects for each call after the first.
    pub states_word: usize,
    /// Indices of the plan's effects.
    pub recorded: Vec<usize>,
}

impl Sequence {
    /// Adds the cells and words of a sequence, if one is asked for and can differ from its last call.
    pub fn lay_out(request: &Request, plan: &Plan, layout: &mut Layout) -> Result<Option<Sequence>, Refusal> {
        let most = request.earlier_calls.max(request.earlier.len()).saturating_add(1);
        let carried = carried(plan);
        if most == 1 || request.earlier.is_empty() && carried.is_empty() && !plan.has_globals {
            return Ok(None);
        }
        let inputs = plan.inputs.iter().map(|input| input.root).zip(plan.cells());
        let fresh: Vec<_> = inputs.filter(|(root, _)| !carried.contains(root)).collect();
        let row: Vec<_> = fresh.iter().flat_map(|(_, cells)| layout.cells[cells.clone()].to_vec()).collect();
        if most.saturating_mul(row.len().max(plan.lengths.len()).max(1)) > MAX_CELLS {
            return Err(Refusal::Skipped(format!("needs more than {MAX_CELLS} numbers for {most} calls")));
        }
        let (count, begun_word) = (layout.cells.len(), layout.word_count);
        layout.cells.push(count_cell(IntRange { low: 1, high: most as i128 }));
        (1..most).for_each(|_| layout.cells.extend_from_slice(&row));
        let is_state = |&k: &usize| {
            let root = plan.effects[k].root;
            carried.contains(&root) && plan.inputs.iter().any(|input| input.root == root)
        };
        let mut sequence = Sequence {
            most,
            fresh,
            count_cell: count,
            begun_word,
            lengths_word: begun_word + 1,
            states_word: begun_word + 1 + most * plan.lengths.len(),
            recorded: (0..plan.effects.len()).filter(is_state).collect(),
        };
        if (most - 1) * sequence.state_width(plan) > MAX_STATE_WORDS {
            sequence.recorded.clear();
        }
        layout.word_count = sequence.states_word + (most - 1) * sequence.state_width(plan);
        Ok(Some(sequence))
    }

    pub fn is_fresh(&self, root: Root) -> bool {
        self.fresh.iter().any(|(other, _)| *other == root)
    }

    /// Whether a term names an argument that is new at each call.
    pub fn varies(&self, term: &Term) -> bool {
        term.any(&|part| Path::of_place(part).is_some_and(|path| self.is_fresh(path.root)))
    }

    /// How many cells a call has to itself.
    pub fn row_width(&self) -> usize {
        self.fresh.iter().map(|(_, cells)| cells.len()).sum()
    }

    pub fn state_width(&self, plan: &Plan) -> usize {
        self.recorded.iter().map(|&k| plan.effects[k].node.width()).sum()
    }

    /// Where a call has the cell that the first has at `cell`.
    pub fn cell_at(&self, call: usize, cell: usize) -> usize {
        let before = self.fresh.iter().map(|(_, cells)| cell.clamp(cells.start, cells.end) - cells.start);
        if call == 0 { cell } else { self.count_cell + 1 + (call - 1) * self.row_width() + before.sum::<usize>() }
    }

    /// Puts one list of calls in place of the inputs that are fresh.
    pub fn rearrange(&self, plan: &Plan, layout: &mut Layout) -> Calls {
        let order = layout.inputs.iter().map(|(name, _)| name.clone()).collect();
        let mut is_fresh = plan.inputs.iter().map(|input| self.is_fresh(input.root));
        let (fresh, carried): (Vec<_>, Vec<_>) = layout.inputs.drain(..).partition(|_| is_fresh.next() == Some(true));
        let first = Shape::Record(fresh);
        let call = |call: usize| {
            first.moved(&|cell| self.cell_at(call, cell), &|length| match length {
                Length::Cell(cell) => Length::Cell(self.cell_at(call, cell)),
                Length::Word(word) => Length::Word(self.lengths_word + call * plan.lengths.len() + word),
                Length::Full => length,
            })
        };
        let list = Shape::List { items: (0..self.most).map(call).collect(), length: Length::Cell(self.count_cell) };
        layout.inputs = carried;
        layout.inputs.push(("calls".into(), list));
        let own =
            |call| self.fresh.iter().flat_map(|(_, cells)| cells.clone()).map(|it| self.cell_at(call, it)).collect();
        Calls {
            count_cell: self.count_cell,
            cells: (0..self.most).map(own).collect(),
            begun_word: self.begun_word,
            list: layout.inputs.len() - 1,
            order,
            states: self.states(plan, layout),
        }
    }

    fn states(&self, plan: &Plan, layout: &Layout) -> Vec<Vec<(String, Shape)>> {
        let widths = |count: usize| plan.effects[..count].iter().map(|effect| effect.node.width()).sum::<usize>();
        let first_effect = plan.lengths.len() + plan.result.as_ref().map_or(0, |result| result.width());
        let mut next = self.states_word;
        let mut copy = |&k: &usize| {
            let (from, to) = (first_effect + widths(k), next);
            next += plan.effects[k].node.width();
            let (name, shape) = &layout.effects[k];
            let length = |length| match length {
                Length::Word(word) if word >= from => Length::Word(word - from + to),
                other => other,
            };
            (name.clone(), shape.moved(&|word| word - from + to, &length))
        };
        let rows = if self.recorded.is_empty() { 0 } else { self.most - 1 };
        (0..rows).map(|_| self.recorded.iter().map(&mut copy).collect()).collect()
    }
}

/// Globals, arguments that the function can write through, and whatever gives these their lengths.
pub fn carried(plan: &Plan) -> Vec<Root> {
    let lasts = |input: &&crate::plan::Object| {
        matches!(input.root, Root::Global(_))
            || plan.effects.iter().any(|effect| effect.root == input.root) && !input.node.is_consumed()
    };
    let mut carried: Vec<Root> = plan.inputs.iter().filter(lasts).map(|input| input.root).collect();
    let mut next = 0;
    while let Some(&root) = carried.get(next) {
        for length in plan.lengths.iter().filter(|length| length.users.contains(&root)) {
            length.term.visit(&mut |part| {
                let source = Path::of_place(part).map(|path| path.root).filter(|source| !carried.contains(source));
                carried.extend(source);
            });
        }
        next += 1;
    }
    carried
}
