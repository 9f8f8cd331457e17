//! Builds one path: open segments are closed, stepped and split until none is left, with backtracking.

use std::rc::Rc;

use ir::{Block, Phase};
use rand::Rng;
use rand::seq::IndexedRandom;
use rand_xoshiro::Xoshiro256PlusPlus;
use solve::Conflict;
use symbolic::{Graph, Link, Machine, Opening, State};

use super::Statistics;
use super::regions::{Region, Regions, Span};
use super::style::{Order, Prediction, Style};
use crate::Effort;

const NO_PATH: Conflict = Conflict { rule: "no path joins the two nodes" };
const WORK_PER_SEGMENT: u64 = 2;

/// Where a path has to go.
#[derive(Clone, Copy, Debug)]
pub struct Goal {
    pub through: Option<Block>,
    pub last: Block,
    /// The index of the instruction of the last node that must fail, if one must.
    pub failure: Option<usize>,
}

/// When to give up and start afresh.
#[derive(Clone, Copy, Debug)]
pub struct Patience {
    pub work: u64,
    /// How many choices may turn out to have no good alternative.
    pub dead_ends: u64,
}

pub enum Built {
    Path(Vec<Link>),
    /// Every alternative was tried.
    Exhausted,
    /// It met too many dead ends.
    GaveUp,
    /// The work ran out first.
    Unfinished,
}

pub struct Construction<'a> {
    pub machine: Machine<'a>,
    pub regions: &'a mut Regions,
    pub random: &'a mut Xoshiro256PlusPlus,
    pub statistics: &'a mut Statistics,
    pub style: Style,
    /// For each passage through a node, the edge that it leaves by and the passage that follows.
    pub visits: Vec<Option<(Link, usize)>>,
    /// The open segments, summed over the moves so far.
    pub handled: u64,
}

/// The part of a path between the output of one passage through a node and the input of another.
#[derive(Clone)]
struct Segment {
    from: Output,
    to: Input,
    avoid: Option<Block>,
    /// Whether it is one of those that the path starts with.
    is_initial: bool,
}

#[derive(Clone)]
struct Output {
    node: Block,
    visit: usize,
    state: Rc<State>,
}

#[derive(Clone)]
struct Input {
    node: Block,
    visit: usize,
    opening: Rc<Opening>,
}

#[derive(Clone, Copy, Debug)]
enum Move {
    Close(Link),
    Forward(Link),
    Backward(Link),
    Split(Block),
}

/// A point to backtrack to.
struct Choice {
    /// In the order of the path.
    open: Vec<Segment>,
    segment: usize,
    /// The next is last.
    untried: Vec<Move>,
    visit_count: usize,
}

impl Segment {
    fn span(&self) -> Span {
        Span { from: self.from.node, to: self.to.node, avoid: self.avoid }
    }
}

impl<'a> Construction<'a> {
    /// A path with no conflict that `is_new`.
    pub fn build(
        &mut self,
        goal: Goal,
        patience: Patience,
        effort: &Effort,
        is_new: &dyn Fn(&[Link]) -> bool,
    ) -> Built {
        let Ok(mut open) = self.begin(goal) else { return Built::Exhausted };
        let (mut choices, mut dead_ends, mut is_consistent) = (Vec::<Choice>::new(), 0, true);
        loop {
            if dead_ends > patience.dead_ends {
                return Built::GaveUp;
            }
            self.handled += 1 + open.len() as u64;
            if self.work() > patience.work || effort.is_late() {
                return Built::Unfinished;
            }
            if is_consistent && open.is_empty() {
                let path = self.path();
                if is_new(&path) {
                    return Built::Path(path);
                }
            } else if is_consistent {
                let segment = self.pick(&open);
                let untried = self.moves(&open[segment]);
                if let [only] = untried[..] {
                    is_consistent = self.apply(&mut open, segment, only).is_ok();
                    continue;
                }
                choices.push(Choice { open, segment, untried, visit_count: self.visits.len() });
                self.machine.push();
            }
            self.statistics.backtracks += u64::from(!is_consistent);
            let (choice, next) = loop {
                let Some(choice) = choices.last_mut() else { return Built::Exhausted };
                self.machine.pop();
                if let Some(next) = choice.untried.pop() {
                    break (choice, next);
                }
                choices.pop();
                dead_ends += 1;
            };
            self.machine.push();
            self.visits.truncate(choice.visit_count);
            open = choice.open.clone();
            is_consistent = self.apply(&mut open, choice.segment, next).is_ok();
        }
    }

    /// A loop that computes nothing costs the machine nothing, however often a path goes round it.
    pub fn work(&self) -> u64 {
        self.machine.work().max(WORK_PER_SEGMENT * self.handled)
    }

    fn graph(&self) -> &'a Graph {
        self.machine.graph
    }

    /// Constrains the two ends, and the node to go through.
    fn begin(&mut self, goal: Goal) -> Result<Vec<Segment>, Conflict> {
        let mut state = self.machine.start();
        if goal.last == Block::ENTRY {
            self.visit();
            return Ok(Vec::new());
        }
        self.machine.run(Block::ENTRY, &mut state)?;
        let mut from = Output { node: Block::ENTRY, visit: self.visit(), state: Rc::new(state) };
        // Once the arguments are built, their objects are known to every segment.
        let nodes = &self.graph().nodes;
        while let [link] = nodes[from.node].outgoing[..]
            && nodes[from.node].phase == Phase::Setup
            && nodes[link.to].incoming.len() == 1
            && ![goal.through, Some(goal.last)].contains(&Some(link.to))
        {
            from = self.forward(&from, link)?;
        }
        let mut open = Vec::new();
        if let Some(node) = goal.through {
            // In a loop, the passage that counts is the first, or it is any.
            let avoid = Some(node).filter(|_| self.style.order == Order::First);
            let (to, next) = self.place(&from, node, avoid, None)?;
            open.push(Segment { from: std::mem::replace(&mut from, next), to, avoid, is_initial: true });
        }
        let (to, _) = self.place(&from, goal.last, None, goal.failure)?;
        open.push(Segment { from, to, avoid: None, is_initial: true });
        (0..open.len()).rev().try_for_each(|index| self.predict_in(&mut open, index))?;
        Ok(open)
    }

    fn path(&self) -> Vec<Link> {
        std::iter::successors(self.visits[0], |&(_, next)| self.visits[next]).map(|(link, _)| link).collect()
    }

    fn visit(&mut self) -> usize {
        self.visits.push(None);
        self.visits.len() - 1
    }

    fn region(&mut self, span: Span) -> std::sync::Arc<Region> {
        self.regions.get(self.machine.graph, span)
    }

    fn is_setup(&self, segment: &Segment) -> bool {
        segment.is_initial && self.graph().nodes[segment.from.node].phase == Phase::Setup
    }

    fn pick(&mut self, open: &[Segment]) -> usize {
        match self.style.order {
            _ if self.is_setup(&open[0]) => 0,
            Order::First => 0,
            Order::Last => open.len() - 1,
            Order::Random => self.random.random_range(0..open.len()),
        }
    }

    /// Alternatives that cover all of a segment's paths, in a random order that follows their weights.
    fn moves(&mut self, segment: &Segment) -> Vec<Move> {
        let (nodes, region, stay) = (&self.graph().nodes, self.region(segment.span()), self.style.stay);
        let (from, to) = (&nodes[segment.from.node], &nodes[segment.to.node]);
        let is_free = !self.is_setup(segment);
        let is_backward = is_free && self.random.random_bool(self.style.backward);
        let is_inner =
            from.outgoing.iter().all(|link| nodes[link.to].depth >= from.depth && link.to != segment.to.node);
        let mut weighted = Vec::new();
        for &link in from.outgoing.iter().filter(|&&link| !self.machine.is_barred(link, &segment.from.state)) {
            if link.to == segment.to.node {
                weighted.push((Move::Close(link), 1.0));
            }
            if !is_backward && region.contains(link.to) {
                let stays = from.depth > 0 && nodes[link.to].depth >= from.depth || link.to == segment.to.node;
                let arm = if is_inner { self.style.arm(link) } else { 1.0 };
                weighted.push((Move::Forward(link), if stays { stay * arm } else { 1.0 }));
            }
        }
        for &link in to.incoming.iter().filter(|link| is_backward && region.contains(link.from)) {
            let stays = link.repeats || link.from == segment.from.node;
            weighted.push((Move::Backward(link), if stays { stay } else { 1.0 }));
        }
        // Exponential waiting times order the moves as repeated weighted draws would.
        weighted.iter_mut().for_each(|(_, weight)| *weight = -self.random.random::<f64>().ln() / *weight);
        weighted.sort_by(|a, b| b.1.total_cmp(&a.1));
        let mut moves: Vec<Move> = weighted.into_iter().map(|(next, _)| next).collect();
        if is_free && moves.len() > 1 && self.random.random_bool(self.style.split) {
            moves.extend(region.between.choose(self.random).map(|&node| Move::Split(node)));
        }
        moves
    }

    fn apply(&mut self, open: &mut Vec<Segment>, index: usize, next: Move) -> Result<(), Conflict> {
        self.statistics.steps += 1;
        let was_setup = self.is_setup(&open[index]);
        let segment = &mut open[index];
        segment.is_initial = was_setup;
        match next {
            Move::Close(link) => {
                let segment = open.remove(index);
                self.close(&segment.from, link, &segment.to)?;
                if let (0, Some(next), false) = (index, open.first_mut(), self.style.prediction == Prediction::Always) {
                    next.from.state = self.run_on(segment.from, next.from.visit)?;
                }
                return Ok(());
            }
            Move::Forward(link) => segment.from = self.forward(&segment.from, link)?,
            Move::Backward(link) => {
                let (to, output) = self.place(&segment.from, link.from, segment.avoid, None)?;
                self.close(&output, link, &std::mem::replace(&mut segment.to, to))?;
            }
            Move::Split(node) => {
                let (to, from) = self.place(&segment.from, node, segment.avoid, None)?;
                let rest = Segment { from, to: std::mem::replace(&mut segment.to, to), ..segment.clone() };
                open.insert(index + 1, rest);
                self.predict_in(open, index + 1)?;
            }
        }
        self.predict_in(open, index)
    }

    fn forward(&mut self, from: &Output, link: Link) -> Result<Output, Conflict> {
        let mut state = self.machine.follow(link, &from.state)?;
        self.machine.run(link.to, &mut state)?;
        let visit = self.visit();
        self.visits[from.visit] = Some((link, visit));
        Ok(Output { node: link.to, visit, state: Rc::new(state) })
    }

    /// Runs the closed part of the path from `from` up to a later passage. The state then has no unknowns from a gap, and
    /// has the objects that were allocated there.
    fn run_on(&mut self, from: Output, last: usize) -> Result<Rc<State>, Conflict> {
        let Output { mut visit, mut state, .. } = from;
        while let Some((link, next)) = self.visits[visit].filter(|_| visit != last) {
            let mut input = self.machine.follow(link, &state)?;
            self.machine.run(link.to, &mut input)?;
            (visit, state) = (next, Rc::new(input));
        }
        Ok(state)
    }

    fn close(&mut self, from: &Output, link: Link, to: &Input) -> Result<(), Conflict> {
        let state = self.machine.follow(link, &from.state)?;
        self.visits[from.visit] = Some((link, to.visit));
        self.machine.meet(&state, &to.opening)
    }

    /// Constrains a passage through a node, some unknown way after `from`.
    fn place(
        &mut self,
        from: &Output,
        node: Block,
        avoid: Option<Block>,
        failure: Option<usize>,
    ) -> Result<(Input, Output), Conflict> {
        let region = self.region(Span { from: from.node, to: node, avoid });
        if !region.is_connected {
            return Err(NO_PATH);
        }
        let (mut state, opening) = self.machine.open(&from.state, &region.between, node);
        match failure {
            Some(index) => self.machine.run_to_failure(node, index, &mut state)?,
            None => self.machine.run(node, &mut state)?,
        }
        let visit = self.visit();
        Ok((Input { node, visit, opening: Rc::new(opening) }, Output { node, visit, state: Rc::new(state) }))
    }

    /// Splits a segment at the first passage through each node that all its paths cross. Where one edge is the only
    /// way from one to the next, it is taken.
    fn predict_in(&mut self, open: &mut Vec<Segment>, index: usize) -> Result<(), Conflict> {
        let is_wanted = match self.style.prediction {
            Prediction::Never => false,
            Prediction::Once => open[index].is_initial,
            Prediction::Always => true,
        };
        if !is_wanted || self.is_setup(&open[index]) {
            return Ok(());
        }
        let mut rest = Segment { is_initial: false, ..open[index].clone() };
        let mut parts = Vec::new();
        for &node in &self.region(rest.span()).crossed {
            self.statistics.predictions += 1;
            let avoid = Some(node);
            if let Some(link) = self.only_link(Span { from: rest.from.node, to: node, avoid }) {
                rest.from = self.forward(&rest.from, link)?;
            } else {
                let (to, from) = self.place(&rest.from, node, avoid, None)?;
                parts.push(Segment { from: std::mem::replace(&mut rest.from, from), to, avoid, is_initial: false });
            }
        }
        match self.only_link(rest.span()) {
            Some(link) => self.close(&rest.from, link, &rest.to)?,
            None => parts.push(rest),
        }
        open.splice(index..=index, parts);
        Ok(())
    }

    fn only_link(&mut self, span: Span) -> Option<Link> {
        let mut direct = self.graph().nodes[span.from].outgoing.iter().filter(|link| link.to == span.to);
        let link = direct.next().filter(|_| direct.next().is_none())?;
        self.region(span).between.is_empty().then_some(*link)
    }
}
