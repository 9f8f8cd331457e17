//! Runs the subject for plots, within a fixed amount of work.

use std::rc::Rc;

use exec::{Executor, Outcome};
use ir::Phase;
use report::{PlottedWitness, SampleEnding, Slice};
use search::{Budget, Domain, Point, Session, Space, Spent, Work};
use subject::{Leaf, Shape, Subject};

use super::Witness;

const MOST_WORK: Work = 40_000_000;
const ADMISSION_WORK: Work = 200_000;
/// What one sample may take: a multiple of the slowest input that a plot passes through, between these limits.
const STEPS: [u64; 2] = [10_000, 400_000];

pub struct Sampler<'a> {
    pub subject: &'a Subject,
    pub space: Rc<Space>,
    session: Session<'a>,
    steps: u64,
}

/// One number of the result or of an effect.
#[derive(Clone)]
pub struct Output<'a> {
    pub leaf: Leaf,
    whole: &'a Shape,
}

impl<'a> Sampler<'a> {
    pub fn new(subject: &'a Subject, budget: Budget) -> Option<Sampler<'a>> {
        let session = Session::new(subject, budget).ok()?;
        Some(Sampler { subject, space: session.space(), session, steps: STEPS[0] })
    }

    pub fn domain(&self, input: &Leaf) -> Domain {
        self.space.domains[input.index].clone()
    }

    pub fn inputs(&self) -> impl Iterator<Item = Leaf> {
        self.subject.inputs.iter().flat_map(|(name, shape)| shape.leaves(name))
    }

    /// The result comes first.
    pub fn outputs(&self) -> impl Iterator<Item = Output<'a>> + use<'a> {
        let result = self.subject.result.iter().map(|shape| ("result", shape));
        let all = result.chain(self.subject.effects.iter().map(|(name, shape)| (name.as_str(), shape)));
        all.flat_map(|(name, whole)| whole.leaves(name).into_iter().map(move |leaf| Output { leaf, whole }))
    }

    /// Whether `requires` does. Later samples may take as long as this input.
    pub fn admits(&mut self, point: &[u64]) -> Result<bool, Spent> {
        let outcome = self.run_for(point, STEPS[1])?;
        if outcome != Outcome::OutOfSteps {
            self.steps = (4 * self.session.last().steps()).clamp(self.steps, STEPS[1]);
        }
        Ok(outcome != Outcome::Rejected)
    }

    /// An input near this one that `requires` admits.
    pub fn mended(&mut self, mut point: Point) -> Result<Option<Point>, Spent> {
        Ok(search::admit(&mut self.session, &mut point, &[], ADMISSION_WORK)?.then_some(point))
    }

    pub fn random(&mut self) -> Point {
        let mut point = Point::new();
        self.space.sample(&mut self.session.rng, &mut point);
        point
    }

    pub fn run(&mut self, point: &[u64]) -> Result<Outcome, Spent> {
        self.run_for(point, self.steps)
    }

    fn run_for(&mut self, point: &[u64], steps: u64) -> Result<Outcome, Spent> {
        if self.session.meter.work() > MOST_WORK { Err(Spent) } else { self.session.run_for(point, steps) }
    }

    /// Of the last run.
    pub fn words(&self) -> &[u64] {
        self.session.last().words()
    }

    /// Of the last run.
    pub fn path(&self) -> u64 {
        self.session.last().path()
    }

    /// What the last run, on `point`, made of an output. NaN stands for no value.
    pub fn read(&mut self, point: &[u64], outcome: Outcome, output: &Output) -> (SampleEnding, f64) {
        let ending = match outcome {
            Outcome::Returned => SampleEnding::Value,
            Outcome::Faulted if self.session.last().stop().phase == Phase::Verdict => SampleEnding::Broken,
            Outcome::Faulted => return (SampleEnding::Failed, f64::NAN),
            Outcome::Rejected => return (SampleEnding::Excluded, f64::NAN),
            Outcome::OutOfSteps | Outcome::Exhausted | Outcome::Unsupported => {
                return (SampleEnding::Unknown, f64::NAN);
            }
        };
        // A word past the end of a list, or of another variant, holds what an earlier run left there.
        let (mut is_used, mut count) = (false, 0);
        output.whole.for_each_output(point, self.words(), &mut |index, _| {
            is_used |= index == output.leaf.index;
            count += 1;
        });
        self.session.meter.charge(4 * count);
        match output.leaf.scalar.number(self.words()[output.leaf.index]) {
            _ if !is_used => (SampleEnding::Unknown, f64::NAN),
            value if value.is_nan() => (SampleEnding::Nan, f64::NAN),
            value if value.is_infinite() => (SampleEnding::Infinite, f64::NAN),
            value => (ending, value),
        }
    }

    /// The plot through `point` along these inputs.
    pub fn slice(&mut self, point: &[u64], along: &[&Leaf], witnesses: &[Witness]) -> Result<Slice, Spent> {
        self.admits(point)?;
        let mut held = self.subject.input_to_json(point, self.words());
        if let Some(parameters) = held.as_object_mut() {
            parameters.retain(|name, _| along.iter().all(|input| label(self.subject, input) != *name));
        }
        let mut fixed = self.space.free_cells(point, self.words());
        fixed.retain(|&cell| along.iter().all(|input| input.index != cell));
        let inside = witnesses.iter().filter(|witness| fixed.iter().all(|&cell| witness.point[cell] == point[cell]));
        let plotted = |witness: &Witness| PlottedWitness {
            input: witness.input.clone(),
            at: along.iter().map(|input| input.scalar.number(witness.point[input.index])).collect(),
        };
        let earlier_calls = self.subject.earlier_to_json(point, self.words()).len();
        Ok(Slice { held, earlier_calls, witnesses: inside.map(plotted).collect() })
    }
}

pub fn label(subject: &Subject, input: &Leaf) -> String {
    crate::findings::within_call(subject, input.name.clone())
}
