//! What is certain of a formula, by branch and bound over intervals (Ratschan, "Efficient solving of quantified
//! inequality constraints over the real numbers", 2006). A witness comes from a search, and intervals confirm it.

use std::collections::VecDeque;

use domains::Interval;
use smallvec::{SmallVec, smallvec};

use crate::evaluator::{Evaluator, around};
use crate::normal::{Block, Node, Variable};
use crate::tape::Tape;

/// A side for each variable of a block.
type Piece = SmallVec<[Interval; 3]>;

/// While outer variables range over intervals, it is better to split those than to go on with inner ones.
const INNER_PIECES: usize = 48;

impl Evaluator {
    /// The truth at every point of `self.region`, if that is one and is found.
    pub fn truth(&mut self, node: &Node) -> Option<bool> {
        match node {
            Node::Sign(predicate, tape) => {
                let range = self.enclose_sign(tape)?;
                let signs = [
                    (range.lo < 0.0, predicate.less),
                    (range.contains(0.0), predicate.equal),
                    (range.hi > 0.0, predicate.greater),
                ];
                let may_be = |truth: bool| signs.contains(&(true, truth));
                (may_be(true) != may_be(false)).then(|| may_be(true))
            }
            Node::All(parts) | Node::Any(parts) => {
                let all = matches!(node, Node::All(_));
                let mut truth = Some(all);
                for part in parts {
                    match self.truth(part) {
                        Some(holds) if holds != all => return Some(holds),
                        Some(_) => {}
                        None => truth = None,
                    }
                }
                truth
            }
            Node::Exists(is_found, block) => self.exists(block).map(|exists| exists == *is_found),
        }
    }

    /// If it is true, `self.point` has a witness, up to rounding.
    pub fn exists(&mut self, block: &Block) -> Option<bool> {
        let truth = if self.is_spent() { None } else { self.search(block) };
        block.variables.iter().for_each(|variable| self.region[variable.slot] = Interval::ZERO);
        truth
    }

    fn search(&mut self, block: &Block) -> Option<bool> {
        let is_inner = self.region.iter().any(|side| side.as_point().is_none());
        let whole: Piece = smallvec![Interval::ALL; block.variables.len()];
        if !self.enter(block, &whole) || self.truth(&block.body) == Some(false) {
            return Some(false);
        }
        let whole = self.sides(block);
        if self.with_half(|this| this.best(block)) >= 0.0 {
            if self.is_witness(block) {
                return Some(true);
            } else if is_inner {
                return None;
            }
        }
        let (mut pieces, mut truth) = (VecDeque::from([whole.clone()]), Some(false));
        for _ in 0..if is_inner { INNER_PIECES } else { usize::MAX } {
            let Some(piece) = pieces.pop_front() else { return truth };
            if self.is_spent() {
                break;
            }
            if !self.enter(block, &piece) || self.truth(&block.body) == Some(false) {
                continue;
            }
            let mut piece = self.sides(block);
            if self.has_root(block) || self.with_half(|this| this.margin(&block.body)) >= 0.0 && self.is_witness(block)
            {
                return Some(true);
            }
            let Some(k) = widest(&piece, &whole) else {
                truth = None;
                continue;
            };
            let (side, cut) = (piece[k], cut(piece[k]));
            for half in [Interval { hi: cut, ..side }, Interval { lo: cut, ..side }] {
                piece[k] = half;
                pieces.push_back(piece.clone());
            }
        }
        None
    }

    fn sides(&self, block: &Block) -> Piece {
        block.variables.iter().map(|variable| self.region[variable.slot]).collect()
    }

    /// Lets the variables range over what their limits may leave of a piece, unless that is nothing.
    fn enter(&mut self, block: &Block, piece: &Piece) -> bool {
        self.charge(2);
        for (variable, &(mut side)) in block.variables.iter().zip(piece) {
            for limit in &variable.limits {
                let Some(value) = self.enclose(&limit.value) else { continue };
                let (is_beyond, is_touching) = if limit.is_upper {
                    side.hi = side.hi.min(value.hi);
                    (side.lo > value.hi, side.lo == value.hi)
                } else {
                    side.lo = side.lo.max(value.lo);
                    (side.hi < value.lo, side.hi == value.lo)
                };
                if is_beyond || is_touching && limit.is_strict {
                    return false;
                }
            }
            (self.region[variable.slot], self.point[variable.slot]) = (side, cut(side));
        }
        true
    }

    /// Whether all of the variable's side is surely within its limits.
    fn is_within(&mut self, variable: &Variable) -> bool {
        let side = self.region[variable.slot];
        variable.limits.iter().all(|limit| {
            self.enclose(&limit.value).is_some_and(|value| {
                let (below, above) = if limit.is_upper { (side.hi, value.lo) } else { (value.hi, side.lo) };
                below < above || below == above && !limit.is_strict
            })
        })
    }

    /// Whether the variables' values in `self.point` surely make the body true.
    fn is_witness(&mut self, block: &Block) -> bool {
        block.variables.iter().all(|variable| {
            self.region[variable.slot] = around(self.point[variable.slot]);
            self.is_within(variable)
        }) && self.truth(&block.body) == Some(true)
    }

    /// Whether the body has an equation that changes its sign across the piece, while all the rest of it holds.
    fn has_root(&mut self, block: &Block) -> bool {
        let Node::All(parts) = &block.body else { return false };
        let equation = parts.iter().enumerate().find_map(|(k, part)| match part {
            Node::Sign(predicate, tape) if predicate.equal && !predicate.less && !predicate.greater => Some((k, tape)),
            _ => None,
        });
        equation.is_some_and(|(k, tape)| {
            self.changes_sign(block, tape)
                && self.is_continuous(tape)
                && block.variables.iter().all(|variable| self.is_within(variable))
                && parts[..k].iter().chain(&parts[k + 1..]).all(|part| self.truth(part) == Some(true))
        })
    }

    /// Between the middles of the piece's faces.
    fn changes_sign(&mut self, block: &Block, tape: &Tape) -> bool {
        let piece = self.sides(block);
        let (mut is_below, mut is_above) = (false, false);
        if piece.iter().all(|side| side.is_bounded()) {
            for (k, end) in piece.iter().enumerate().flat_map(|(k, side)| [(k, side.lo), (k, side.hi)]) {
                for (variable, side) in block.variables.iter().zip(&piece) {
                    self.region[variable.slot] = Interval::point(side.middle());
                }
                self.region[block.variables[k].slot] = Interval::point(end);
                let value = self.enclose(tape).unwrap_or(Interval::ALL);
                (is_below, is_above) = (is_below || value.hi <= 0.0, is_above || value.lo >= 0.0);
            }
        }
        block.variables.iter().zip(piece).for_each(|(variable, side)| self.region[variable.slot] = side);
        is_below && is_above
    }
}

/// Where to split a side. One that is vast is split by magnitude, so that ordinary numbers are soon reached.
fn cut(side: Interval) -> f64 {
    let near = side.abs().lo;
    let next = 1.0 + near * near.clamp(2.0, 1e20);
    match () {
        _ if side.magnitude() < 1e3 * next || next.is_infinite() => side.middle(),
        _ if side.lo >= 0.0 => next,
        _ if side.hi <= 0.0 => -next,
        _ => 0.0,
    }
}

/// The side that is the largest share of the whole, among those that can be split.
fn widest(piece: &Piece, whole: &Piece) -> Option<usize> {
    let share = |k: usize| {
        let scale = if whole[k].is_bounded() { whole[k].radius() } else { 1.0 + piece[k].abs().lo };
        // Endless sides take turns, the one that is nearest to zero first.
        if piece[k].is_bounded() { piece[k].radius() / scale } else { 1.0 + 1.0 / scale }
    };
    let can_split = |&k: &usize| piece[k].lo < cut(piece[k]) && cut(piece[k]) < piece[k].hi;
    (0..piece.len()).filter(can_split).max_by(|&a, &b| share(a).total_cmp(&share(b)))
}
