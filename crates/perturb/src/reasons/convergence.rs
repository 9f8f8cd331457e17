//! Finds a loop whose later turns undo a perturbation.

use std::collections::BTreeMap;
use std::ops::Range;

use ir::{Loc, Type};
use rustc_hash::FxHashSet;

use super::logging::{Role, Site};
use super::tracer::{Event, Tracer};

/// A float has converged if it ends no further from the reference than this share of its greatest distance.
const CONVERGED: f64 = 1e-3;

/// A word of memory is carried if each turn writes it. One that differs in a single turn may be mere scratch space.
const LEAST_TURNS_IN_MEMORY: usize = 2;

#[derive(Clone)]
pub struct Convergence {
    pub variable: Option<String>,
    /// The loop.
    pub at: Loc,
    /// In how many turns the variable is not the reference run's.
    pub turns: usize,
    /// Whether it ends with the reference run's bits.
    pub is_exact: bool,
}

/// For each time that a run is at the head of a loop, the event at which it entered that loop and this one. Sorted.
pub struct Loops(Vec<(usize, usize)>);

/// The values that one variable has, turn by turn.
struct Series<'a> {
    site: &'a Site,
    values: Vec<u64>,
}

/// The nearest loop that is under way in `window`, and in which all that differs converges, counters aside.
/// The two runs take one path up to the window's end.
pub fn find(
    tracer: &Tracer,
    reference: (&[Event], &Loops),
    perturbed: (&[Event], &Loops),
    window: Range<usize>,
) -> Option<Convergence> {
    let passes = reference.1.0.chunk_by(|a, b| a.0 == b.0).take_while(|turns| turns[0].0 < window.end);
    let (around, later): (Vec<_>, Vec<_>) =
        passes.filter(|turns| turns[turns.len() - 1].1 > window.start).partition(|turns| turns[0].0 < window.start);
    around.into_iter().rev().chain(later).find_map(|turns| {
        let entry = turns[0].0;
        let theirs = carried(tracer, reference.0, turns);
        let ours = carried(tracer, perturbed.0, perturbed.1.entered_at(entry));
        let mut found = None;
        for (key, theirs) in theirs.iter().filter(|(_, series)| !series.is_counter()) {
            let Some(ours) = ours.get(key) else { continue };
            let turns = theirs.turns_apart_from(ours);
            let (variable, least) = match &theirs.site.role {
                Role::Carried(name) => (name.clone(), 1),
                _ => (None, LEAST_TURNS_IN_MEMORY),
            };
            let is_exact = theirs.values.last() == ours.values.last();
            if !is_exact && !theirs.is_neared_by(ours) {
                return None;
            }
            if turns >= least && found.as_ref().is_none_or(|best: &Convergence| best.variable.is_none()) {
                found = Some(Convergence { variable, at: tracer.site(reference.0[entry]).at, turns, is_exact });
            }
        }
        found
    })
}

impl Loops {
    /// Only those that are entered before the event `limit`.
    pub fn new(tracer: &Tracer, events: &[Event], limit: usize) -> Loops {
        let mut turns = Vec::new();
        // The site and the entry of the latest pass through each loop, and where those of each running call begin.
        let (mut open, mut frames) = (Vec::<(u64, usize)>::new(), Vec::new());
        for (index, &event) in events.iter().enumerate() {
            match tracer.site(event).role {
                Role::Call => frames.push(open.len()),
                Role::Return => open.truncate(frames.pop().unwrap_or(0)),
                Role::Turn => {
                    let first = frames.last().copied().unwrap_or(0);
                    let slot = (first..open.len()).rfind(|&slot| open[slot].0 == event[0]).unwrap_or(open.len());
                    if event[1] == 0 || slot == open.len() {
                        open.truncate(slot);
                        open.push((event[0], index));
                    }
                    turns.extend((open[slot].1 < limit).then_some((open[slot].1, index)));
                }
                _ => {}
            }
        }
        turns.sort();
        Loops(turns)
    }

    fn entered_at(&self, entry: usize) -> &[(usize, usize)] {
        &self.0[self.0.partition_point(|turn| turn.0 < entry)..self.0.partition_point(|turn| turn.0 <= entry)]
    }
}

/// What one pass through a loop carries: variables by their sites, and memory by its addresses.
fn carried<'a>(tracer: &'a Tracer, events: &[Event], turns: &[(usize, usize)]) -> BTreeMap<(bool, u64), Series<'a>> {
    let mut all = BTreeMap::<_, Series>::new();
    let mut note = |key: (bool, u64), turn: usize, event: Event| {
        if turn == 0 {
            all.insert(key, Series { site: tracer.site(event), values: vec![event[1]] });
        } else if let Some(series) = all.get_mut(&key).filter(|series| series.values.len() >= turn) {
            series.values.truncate(turn);
            series.values.push(event[1]);
        }
    };
    for (turn, &(_, head)) in turns.iter().enumerate() {
        let is_carried = |&&event: &&Event| matches!(tracer.site(event).role, Role::Carried(_));
        events[head + 1..].iter().take_while(is_carried).for_each(|&event| note((false, event[0]), turn, event));
        let end = turns.get(turn + 1).map_or(head, |next| next.1);
        for pair in events[head..end].windows(2).filter(|pair| matches!(tracer.site(pair[0]).role, Role::Address)) {
            note((true, pair[0][1]), turn, pair[1]);
        }
    }
    all.retain(|&(is_memory, _), series| series.values.len() + usize::from(is_memory) == turns.len());
    all
}

impl Series<'_> {
    /// A counter that skips a value and ends at its bound has not converged on anything.
    fn is_counter(&self) -> bool {
        let ty = self.site.ty;
        let stride = |pair: &[u64]| match ty {
            Type::F32 | Type::F64 => (ty.float(pair[1].into()) - ty.float(pair[0].into())).to_bits(),
            _ => pair[1].wrapping_sub(pair[0]) & ty.mask() as u64,
        };
        let mut strides = self.values.windows(2).map(stride);
        strides.next().is_none_or(|first| first != 0 && strides.all(|other| other == first))
    }

    /// A run that skips or repeats a turn has the same values at other times, which is no disturbance.
    fn turns_apart_from(&self, other: &Series) -> usize {
        if self.values.len() == other.values.len() {
            return self.values.iter().zip(&other.values).filter(|(a, b)| a != b).count();
        }
        let own: FxHashSet<u64> = self.values.iter().copied().collect();
        other.values.iter().filter(|value| !own.contains(value)).count()
    }

    fn is_neared_by(&self, other: &Series) -> bool {
        let ty = self.site.ty;
        let gap = |(&a, &b): (&u64, &u64)| (ty.float(a.into()) - ty.float(b.into())).abs();
        let greatest = self.values.iter().zip(&other.values).map(gap).fold(0.0, f64::max);
        let last = self.values.last().zip(other.values.last()).map(gap);
        ty.is_float() && greatest.is_finite() && last.is_some_and(|last| last <= CONVERGED * greatest)
    }
}
