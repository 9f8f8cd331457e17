//! What a forward analysis has seen. A round of a loop whose invariant is not yet verified has findings of its own,
//! which are thrown away.

use std::collections::BTreeMap;

use domains::Lattice;
use ir::FaultId;
use rustc_hash::{FxHashMap, FxHashSet};

use crate::Set;
use crate::graph::Graph;
use crate::order::Place;
use crate::ranges::Ranges;

#[derive(Clone, Default)]
pub(crate) struct Findings {
    /// The events that may happen.
    pub events: FxHashSet<Event>,
    /// The checks that may be passed.
    pub passed: FxHashSet<FaultId>,
    /// The watches that may be reached, with their numbers if they have any.
    pub watches: FxHashMap<usize, Option<Set>>,
    /// Why, if [`Event::Escape`] may happen.
    pub unsupported: Option<String>,
    /// States of the entry function, in no order and perhaps several for a point.
    pub states: Vec<(Place, Point, Ranges)>,
}

/// Something that a backward analysis can start from.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) enum Event {
    /// `requires` holds, and the subject starts.
    Start,
    Failure(FaultId),
    Goal(usize),
    /// The entry returns.
    Return,
    /// A call is made that may never end.
    Divergence,
    /// The execution goes on in code that cannot be followed.
    Escape,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Point {
    /// The event happens here, or in the call that is about to be made.
    Event(Event),
    /// On the edge with this index, before its arguments are passed.
    Edge(usize),
    /// Before the instruction with this index.
    Inst(usize),
}

impl Findings {
    pub fn absorb(&mut self, mut other: Findings) {
        self.states.append(&mut other.states);
        self.include(&other);
    }

    /// Adds all but the states.
    pub fn include(&mut self, other: &Findings) {
        self.events.extend(&other.events);
        self.passed.extend(&other.passed);
        other.watches.iter().for_each(|(&watch, &set)| self.watch(watch, set));
        if self.unsupported.is_none() {
            self.unsupported.clone_from(&other.unsupported);
        }
    }

    pub fn watch(&mut self, watch: usize, set: Option<Set>) {
        let join = |known: &mut Option<Set>| {
            *known = known.zip(set).filter(|(a, b)| a.ty() == b.ty()).map(|(a, b)| a.join(&b));
        };
        self.watches.entry(watch).and_modify(join).or_insert(set);
    }

    /// Keeps what another analysis of the same executions finds too.
    pub fn meet(&mut self, other: &Findings) {
        self.events.retain(|event| other.events.contains(event));
        self.passed.retain(|fault| other.passed.contains(fault));
        self.watches.retain(|watch, own| {
            let Some(theirs) = other.watches.get(watch) else { return false };
            *own = match (*own, *theirs) {
                (Some(a), Some(b)) if a.ty() == b.ty() => Some(a.meet(&b)),
                (a, b) => a.or(b),
            };
            !own.is_some_and(|set| set.is_bottom())
        });
    }

    pub fn may(&self, event: Event) -> bool {
        self.events.contains(&event)
    }
}

/// The entry function's invariant: one state for each point that may be reached.
pub(crate) struct Invariant {
    states: BTreeMap<(Place, Point), Ranges>,
    places: FxHashMap<Event, Vec<Place>>,
}

impl Invariant {
    /// Takes the states out of the findings.
    pub fn take(graph: &Graph, findings: &mut Findings) -> Invariant {
        let mut states: BTreeMap<_, Ranges> = BTreeMap::new();
        for (place, point, ranges) in std::mem::take(&mut findings.states) {
            states.entry((place, point)).and_modify(|all| *all = all.join(graph, &ranges)).or_insert(ranges);
        }
        let mut places: FxHashMap<Event, Vec<Place>> = FxHashMap::default();
        for &(place, point) in states.keys() {
            if let Point::Event(event) = point {
                places.entry(event).or_default().push(place);
            }
        }
        Invariant { states, places }
    }

    pub fn at(&self, place: Place, point: Point) -> Option<&Ranges> {
        self.states.get(&(place, point))
    }

    pub fn has_failures(&self) -> bool {
        self.places.keys().any(|event| matches!(event, Event::Failure(_)))
    }

    /// The states in which an event happens.
    pub fn of(&self, event: Event) -> impl Iterator<Item = (Place, Ranges)> {
        let places = self.places.get(&event).into_iter().flatten();
        places.map(move |&place| (place, self.states[&(place, Point::Event(event))].clone()))
    }

    /// The inputs for which an event may happen, if there are any.
    pub fn inputs_of(&self, graph: &Graph, event: Event) -> Option<Vec<Set>> {
        let all = self.of(event).map(|(_, ranges)| ranges.inputs(graph));
        all.reduce(|all, more| all.iter().zip(&more).map(|(a, b)| a.join(b)).collect())
    }
}
