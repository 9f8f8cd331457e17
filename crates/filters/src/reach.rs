//! Chooses sets of states to bound together, and bounds each by the method that fits it.

use std::collections::BTreeMap;

use domains::{Interval, Lattice};
use ir::{Order, Type, Value};

use crate::entry::Ways;
use crate::find::{States, indices};
use crate::first_order::{self, Step};
use crate::form::{Form, Inputs, Symbol};
use crate::linearise::{Lineariser, Setting, is_strictly_within, limits, reading};
use crate::response::Response;
use crate::{Filter, Ranges};

/// For one loop, in multiplications. When it is spent, the bounds found so far stand.
const WORK: u64 = 200_000_000;
/// A larger system is bounded section by section.
const MOST_STATES: u32 = 32;
/// How many cases the ranges of coefficients are split into.
const MOST_CASES: usize = 128;
const MOST_OUTPUTS: usize = 24;

type Facts = BTreeMap<Value, domains::Value>;
type Case = Vec<(Symbol, Interval)>;

pub(crate) struct Analysis<'a> {
    filter: &'a Filter<'a>,
    ranges: Ranges<'a>,
    facts: Facts,
    work: u64,
}

/// Holds the states at every visit of the head.
struct Reach {
    states: Vec<Interval>,
    response: Option<Response>,
}

impl<'a> Analysis<'a> {
    pub fn new(filter: &'a Filter<'a>, ranges: Ranges<'a>) -> Self {
        Analysis { filter, ranges, facts: Facts::new(), work: WORK }
    }

    pub fn run(mut self) -> Vec<(Value, domains::Value)> {
        // A cascade is tightest as one system. Section by section, it may switch and saturate more freely.
        let mut joined: States = 0;
        for group in self.filter.groups.iter().rev().filter(|group| group.upstream != group.members) {
            if group.members & joined == 0 && self.bound(group.upstream) {
                joined |= group.upstream;
            }
        }
        for group in &self.filter.groups {
            if group.members & joined == 0 || group.members.count_ones() == 1 {
                self.bound(group.members);
            }
        }
        self.facts.into_iter().collect()
    }

    /// Bounds some states, with the head's other parameters as inputs, and says whether it could.
    fn bound(&mut self, states: States) -> bool {
        if states.count_ones() > MOST_STATES || self.work == 0 {
            return false;
        }
        let (filter, facts) = (self.filter, &self.facts);
        let ranges = |place, value| {
            (self.ranges)(place, value).map(|seen| facts.get(&value).map_or(seen, |fact| seen.meet(fact)))
        };
        let has_integer = indices(states).any(|index| filter.function.values[filter.parameters()[index]].is_int());
        let readings = if has_integer { &[false, true][..] } else { &[false] };
        let mut work = self.work;
        let found = Ways::carried(filter, states).into_iter().chain([Ways::direct(filter, states)]).find_map(|ways| {
            let setting = |prefer_unsigned| Setting { filter, ranges: &ranges, states, prefer_unsigned };
            readings.iter().find_map(|&unsigned| attempt(setting(unsigned), &ways, &mut work))
        });
        self.work = work;
        for &(value, range) in found.iter().flatten() {
            if let Some(fact) = members(filter.function.values[value], range) {
                self.facts.entry(value).and_modify(|known| *known = known.meet(&fact)).or_insert(fact);
            }
        }
        found.is_some()
    }
}

/// The machine numbers that the reals in a range stand for, unless integers would wrap.
fn members(ty: Type, range: Interval) -> Option<domains::Value> {
    let fits = |unsigned| is_strictly_within(range, limits(ty, unsigned));
    let order = match ty {
        Type::F32 | Type::F64 => range.is_bounded().then_some(Order::Float),
        _ if fits(false) => Some(Order::Signed),
        _ => fits(true).then_some(Order::Unsigned),
    };
    Some(domains::Value::within(ty, order?, range))
}

fn attempt(setting: Setting, ways: &Ways, work: &mut u64) -> Option<Vec<(Value, Interval)>> {
    let filter = setting.filter;
    let parameters: Vec<Value> = indices(setting.states).map(|index| filter.parameters()[index]).collect();
    let start = start(setting, ways)?;
    let whole = Rounds::new(setting, ways, &[], work)?;
    let gains: Case = whole.reader.gains.iter().map(|gain| (*gain, whole.reader.inputs[gain])).collect();

    let reaches = if let [state] = parameters[..] {
        let is_integer = filter.function.values[state].is_int();
        let cases = cases(&gains);
        let split: Option<Vec<Rounds>> = cases.iter().map(|case| Rounds::new(setting, ways, case, work)).collect();
        let by_cases = split.and_then(|split| single(start[0], &split, is_integer));
        vec![by_cases.or_else(|| single(start[0], &[whole], is_integer))?]
    } else {
        // Each of two stable systems can undo the other's decay, so a case must last as long as the state does.
        let lasts = |&(gain, range): &(Symbol, Interval)| {
            let wide = range.radius() > 1e-6 * range.magnitude();
            wide && !ways.reenters && matches!(gain, Symbol::Input(value, _) if filter.is_fixed(value))
        };
        let cases = cases(&gains.into_iter().filter(lasts).collect());
        let by_case = |case: &Case| several(&start, &Rounds::new(setting, ways, case, work)?, work);
        let by_cases: Option<Vec<Reach>> = cases.iter().map(by_case).collect();
        by_cases.filter(|all| !all.is_empty()).or_else(|| Some(vec![several(&start, &whole, work)?]))?
    };

    let state = |index: usize| reaches.iter().map(|reach| reach.states[index]).reduce(Interval::hull);
    let mut found: Vec<_> =
        parameters.iter().enumerate().filter_map(|(at, &value)| Some((value, state(at)?))).collect();
    let outputs = filter.outputs.iter().filter(|&&value| filter.feeds(value) & setting.states != 0);
    for &value in outputs.rev().take(MOST_OUTPUTS) {
        found.extend(output(setting, value, &reaches, work).map(|range| (value, range)));
    }
    Some(found)
}

/// `None` also if the loop is never entered.
fn start(setting: Setting, ways: &Ways) -> Option<Vec<Interval>> {
    let read = |&(place, value)| Some(reading(&(setting.ranges)(place, value)?, setting.prefer_unsigned)?.0);
    let reached = ways.starts.iter().filter_map(|arguments| arguments.iter().map(read).collect::<Option<Vec<_>>>());
    let start = reached.reduce(|a, b| a.iter().zip(b).map(|(a, b)| a.hull(b)).collect())?;
    start.iter().all(|range| range.is_bounded()).then_some(start)
}

/// Cases that together cover all values of the first few gains, or none if there is nothing to split.
fn cases(gains: &Case) -> Vec<Case> {
    let gains = &gains[..gains.len().min(MOST_CASES.ilog2() as usize)];
    let Some(halvings) = (MOST_CASES.ilog2() as usize).checked_div(gains.len()) else { return Vec::new() };
    let count = 1 << halvings;
    gains.iter().fold(vec![Case::new()], |cases, &(gain, Interval { lo, hi })| {
        let cut = |index: usize| match index as f64 / count as f64 {
            0.0 => f64::NEG_INFINITY,
            1.0 => f64::INFINITY,
            // What matters of a gain is its distance from 0 or from 1, so cuts are even on a logistic scale.
            share if 0.0 < lo && hi < 1.0 => {
                let odds = (lo / (1.0 - lo)).powf(1.0 - share) * (hi / (1.0 - hi)).powf(share);
                odds / (1.0 + odds)
            }
            share => lo * (1.0 - share) + hi * share,
        };
        let piece = |index| (gain, Interval::new(cut(index).min(cut(index + 1)), cut(index).max(cut(index + 1))));
        cases.iter().flat_map(|case| (0..count).map(|index| [&case[..], &[piece(index)]].concat())).collect()
    })
}

/// The ways round the loop that change the states, in one case.
struct Rounds<'a> {
    reader: Lineariser<'a>,
    paths: Vec<Vec<Form>>,
}

impl<'a> Rounds<'a> {
    fn new(setting: Setting<'a>, ways: &Ways, case: &'a [(Symbol, Interval)], work: &mut u64) -> Option<Self> {
        let mut reader = Lineariser::new(setting, case);
        let paths = (*work > 0).then(|| reader.rounds(&ways.rounds));
        *work = work.saturating_sub(reader.work);
        let mut paths = paths??;
        paths.retain(|path| path.iter().enumerate().any(|(index, form)| *form != Form::symbol(Symbol::State(index))));
        Some(Rounds { reader, paths })
    }
}

fn single(start: Interval, cases: &[Rounds], is_integer: bool) -> Option<Reach> {
    let step = |form: &Form, inputs| Step { gain: form.coefficient(Symbol::State(0)), drive: form.drive(inputs) };
    let steps = cases.iter().flat_map(|case| case.paths.iter().map(|path| step(&path[0], &case.reader.inputs)));
    let states = vec![first_order::invariant(start, &steps.collect::<Vec<_>>(), is_integer)?];
    let reach = Reach { states, response: None };
    (!cases.is_empty() && cases.iter().all(|case| reach.satisfies(&case.reader, &mut 0))).then_some(reach)
}

fn several(start: &[Interval], rounds: &Rounds, work: &mut u64) -> Option<Reach> {
    let inputs = &rounds.reader.inputs;
    let (mut start, mut step) = (start.to_vec(), None::<Vec<Form>>);
    for path in &rounds.paths {
        if !path.iter().any(Form::has_state) {
            // A reset is one more way to start.
            start.iter_mut().zip(path).for_each(|(range, form)| *range = range.hull(form.drive(inputs)));
        } else if let Some(step) = &mut step {
            step.iter_mut().zip(path).for_each(|(all, form)| *all = all.hull(form));
        } else {
            step = Some(path.clone());
        }
    }
    let response = match step {
        Some(step) => Some(Response::new(&start, &step, inputs, work)?),
        None => None,
    };
    let reach = Reach { states: response.as_ref().map_or(start, |response| response.states.clone()), response };
    reach.satisfies(&rounds.reader, work).then_some(reach)
}

fn output(setting: Setting, value: Value, reaches: &[Reach], work: &mut u64) -> Option<Interval> {
    let mut reader = Lineariser::new(setting, &[]);
    let forms = (*work > 0).then(|| reader.result(value));
    *work = work.saturating_sub(reader.work);
    let forms = forms??;
    if !reaches.iter().all(|reach| reach.satisfies(&reader, work)) {
        return None;
    }
    let all = reaches.iter().flat_map(|reach| forms.iter().map(move |form| (reach, form)));
    all.map(|(reach, form)| reach.range(form, &reader.inputs, work)).reduce(Interval::hull)
}

impl Reach {
    /// Whether the forms are right from each state in reach, so that by induction the machine follows them.
    fn satisfies(&self, reader: &Lineariser, work: &mut u64) -> bool {
        reader.conditions.iter().all(|(form, limits)| {
            is_strictly_within(form.range(&self.states, &reader.inputs), *limits)
                || is_strictly_within(self.range(form, &reader.inputs, work), *limits)
        })
    }

    fn range(&self, form: &Form, inputs: &Inputs, work: &mut u64) -> Interval {
        let boxed = form.range(&self.states, inputs);
        let summed = self.response.as_ref().and_then(|response| response.range(form, inputs, work));
        summed.and_then(|summed| summed.intersect(boxed)).unwrap_or(boxed)
    }
}
