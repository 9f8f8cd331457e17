//! A priority queue of points, in which a point's priority can change.

use std::collections::BTreeSet;

#[derive(Default)]
pub struct Queue {
    order: BTreeSet<(i64, usize)>,
    ranks: Vec<Option<i64>>,
}

impl Queue {
    /// Adds the point or moves it. The least key comes first.
    pub fn set(&mut self, point: usize, key: f64) {
        self.remove(point);
        let bits = key.to_bits() as i64;
        let rank = if bits < 0 { bits ^ i64::MAX } else { bits };
        self.ranks.resize(self.ranks.len().max(point + 1), None);
        self.ranks[point] = Some(rank);
        self.order.insert((rank, point));
    }

    pub fn remove(&mut self, point: usize) {
        if let Some(rank) = self.ranks.get_mut(point).and_then(Option::take) {
            self.order.remove(&(rank, point));
        }
    }

    pub fn pop(&mut self) -> Option<usize> {
        let (_, point) = self.order.pop_first()?;
        self.ranks[point] = None;
        Some(point)
    }
}
