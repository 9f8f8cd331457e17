//! How a tolerated run differs from the reference run of its input.

use ir::Loc;
use resume::{Ending, Reference};
use subject::{Shape, Subject};

use super::convergence::{self, Convergence, Loops};
use super::logging::Role;
use super::tracer::{Event, MOST_STEPS, Trace, Tracer};

/// A change is erased at once if it alters no more values than this, and is gone within this many events.
const MOST_ALTERED_AT_ONCE: usize = 8;
const MOST_EVENTS_AT_ONCE: usize = 100;

/// The traced reference run.
pub struct Baseline<'a> {
    pub reference: &'a Reference,
    pub events: Vec<Event>,
    /// With those of logging.
    pub traced_steps: u64,
    evaluations: Vec<Vec<usize>>,
    cost: Cost,
    loops: Loops,
}

pub struct Difference {
    pub course: Course,
    pub convergence: Option<Convergence>,
    /// The first output that is not the reference run's: "`x` is 3, not 2".
    pub output: Option<String>,
    pub cost: Cost,
    pub reference_cost: Cost,
}

#[derive(Clone, Copy)]
pub enum Course {
    /// The path is the same, and the change is gone before the loop turns, after altering this many later values.
    Erased { altered: usize },
    /// The path is the same, and the change is last seen here.
    Lingers { until: Loc },
    /// The paths part at this decision.
    Parts { at: Loc },
}

#[derive(Clone, Copy, Default)]
pub struct Cost {
    /// Turns of loops, and calls.
    pub steps: u64,
    /// Allocated, in all.
    pub bytes: u64,
}

impl<'a> Baseline<'a> {
    pub fn new(tracer: &mut Tracer, reference: &'a Reference) -> Option<Baseline<'a>> {
        let is_correct = tracer.run(reference, None, MOST_STEPS) == Ending::Correct;
        let events = is_correct.then(|| tracer.trace()).flatten()?.events.to_vec();
        let (cost, loops) = (cost(tracer, &events), Loops::new(tracer, &events, events.len()));
        let mut evaluations = vec![Vec::new(); reference.evaluations.len()];
        for (index, &event) in events.iter().enumerate() {
            if let Role::Point(point) = tracer.site(event).role {
                evaluations[point].push(index);
            }
        }
        Some(Baseline { reference, events, traced_steps: tracer.steps(), evaluations, cost, loops })
    }

    /// The events at which a point is evaluated.
    pub fn evaluations(&self, point: usize) -> &[usize] {
        &self.evaluations[point]
    }

    /// `trace` is of a run that was edited at the event `start`.
    pub fn compare(&self, subject: &Subject, tracer: &Tracer, trace: &Trace, start: usize) -> Difference {
        let (mut last, mut altered, mut has_spread, mut parting) = (start, 0, false, None);
        for (index, (&theirs, &ours)) in self.events.iter().zip(trace.events).enumerate().skip(start + 1) {
            if theirs == ours {
                continue;
            }
            let role = &tracer.site(ours).role;
            if theirs[0] != ours[0] || *role == Role::Decision {
                parting = Some(index);
                break;
            }
            (last, altered) = (index, altered + 1);
            has_spread |= !matches!(role, Role::Point(_));
        }
        let shared = self.events.len().min(trace.events.len());
        let parting = parting.or((self.events.len() != trace.events.len()).then_some(shared - 1));

        let place = |index: usize| tracer.site(self.events[index]).at;
        let course = match parting {
            Some(index) => Course::Parts { at: place(index) },
            None if altered <= MOST_ALTERED_AT_ONCE && self.erases(tracer, trace.events, start, last) => {
                Course::Erased { altered }
            }
            None => Course::Lingers { until: place(last) },
        };
        let reference = (&self.events[..], &self.loops);
        let (convergence, cost) = match parting {
            Some(index) => {
                let loops = Loops::new(tracer, trace.events, index);
                (convergence::find(tracer, reference, (trace.events, &loops), start..index), cost(tracer, trace.events))
            }
            None if has_spread => {
                let ours = (trace.events, &self.loops);
                (convergence::find(tracer, reference, ours, start..last + 1), cost(tracer, trace.events))
            }
            None => (None, self.cost),
        };
        let output = other_output(subject, self.reference, trace.words);
        Difference { course, convergence, output, cost, reference_cost: self.cost }
    }

    /// Whether, on the same path, all that differs from `start` to `last` is gone before the next turn of a loop.
    fn erases(&self, tracer: &Tracer, events: &[Event], start: usize, last: usize) -> bool {
        // The address and type of each wrong value in memory.
        let mut spoilt = Vec::new();
        for index in (start..events.len()).take(MOST_EVENTS_AT_ONCE) {
            let (site, differs) = (tracer.site(events[index]), events[index] != self.events[index]);
            match site.role {
                Role::Turn => break,
                Role::Stored => {
                    let place = (events[index - 1][1], site.ty);
                    spoilt.retain(|&other| other != place);
                    spoilt.extend(differs.then_some(place));
                }
                Role::Point(_) => {}
                _ if differs => break,
                _ => {}
            }
            if index >= last && spoilt.is_empty() {
                return true;
            }
        }
        false
    }
}

fn cost(tracer: &Tracer, events: &[Event]) -> Cost {
    let mut cost = Cost::default();
    for &event in events {
        let role = &tracer.site(event).role;
        cost.steps += u64::from(matches!(role, Role::Call) | matches!(role, Role::Turn) & (event[1] == 1));
        if matches!(role, Role::Allocated) {
            cost.bytes = cost.bytes.saturating_add(event[1]);
        }
    }
    cost
}

fn other_output(subject: &Subject, reference: &Reference, words: &[u64]) -> Option<String> {
    if words == reference.words {
        return None;
    }
    let json = |shape: &Shape, words: &[u64]| shape.to_json(words, &reference.cells, words);
    let result = subject.result.iter().map(|shape| ("\\result", shape));
    let mut outputs = result.chain(subject.effects.iter().map(|(name, shape)| (name.as_str(), shape)));
    let (name, shape) = outputs.find(|(_, shape)| json(shape, words) != json(shape, &reference.words))?;
    let [ours, theirs] = [words, &reference.words].map(|words| {
        let mut used = Vec::new();
        shape.for_each_output(&reference.cells, words, &mut |index, _| used.push(index));
        used
    });
    let differing = ours.into_iter().find(|&index| words[index] != reference.words[index] && theirs.contains(&index));
    Some(match shape.leaves(name).into_iter().find(|leaf| Some(leaf.index) == differing) {
        Some(leaf) => {
            let [ours, theirs] = [words, &reference.words].map(|words| leaf.scalar.to_json(words[leaf.index]));
            format!("`{}` is {ours}, not {theirs}", leaf.name)
        }
        None => format!("`{name}` differs"),
    })
}
