//! The lists among the inputs: arrays, slices, and the calls of a sequence.

use subject::{Length, Shape, Subject};

#[derive(Clone)]
pub struct List {
    /// The cells of each item, all in one order.
    pub items: Vec<Vec<usize>>,
    /// The cell that says how many are in use, where there is one.
    pub length: Option<usize>,
}

/// Those with at least two items, outermost first.
pub fn lists(subject: &Subject) -> Vec<List> {
    let mut lists = Vec::new();
    let mut pending: Vec<&Shape> = subject.inputs.iter().rev().map(|(_, shape)| shape).collect();
    while let Some(shape) = pending.pop() {
        if let Shape::List { items, length } = shape {
            let length = if let Length::Cell(cell) = *length { Some(cell) } else { None };
            let numbers = |item: &Shape| item.leaves("").iter().map(|leaf| leaf.index).collect();
            let items = match subject.calls.as_ref().filter(|calls| Some(calls.count_cell) == length) {
                Some(calls) => calls.cells.clone(),
                None => items.iter().map(numbers).collect(),
            };
            lists.push(List { items, length });
        }
        if let Shape::Text { bytes, length: Length::Cell(cell) } = shape {
            lists.push(List { items: bytes.iter().map(|&byte| vec![byte]).collect(), length: Some(*cell) });
        }
        pending.extend(shape.parts());
    }
    lists.retain(|list| list.items.len() > 1 && list.items.iter().all(|item| item.len() == list.items[0].len()));
    lists
}

impl List {
    /// The same cell of each item.
    pub fn column(&self, index: usize) -> Vec<usize> {
        self.items.iter().map(|item| item[index]).collect()
    }

    pub fn width(&self) -> usize {
        self.items[0].len()
    }

    pub fn used(&self, point: &[u64]) -> usize {
        self.length.map_or(self.items.len(), |cell| self.items.len().min(point[cell] as usize))
    }
}
