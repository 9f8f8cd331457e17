//! Chooses the next input from the model of one frame.

use formula::Answer;
use rand::Rng;

use crate::Point;
use crate::check::Check;
use crate::explore::{Explorer, Random, direction};
use crate::minimise::{Spot, minimise};
use crate::model::{AGREEMENT, Model};
use crate::queue::Queue;
use crate::space::{Frame, Space};
use crate::vector::{between, distance, moved};

/// No step is shorter than this.
const RESOLUTION: f64 = 1e-12;

/// Spheres with less doubt than this are equally well converged.
const CONVERGED: f64 = 1e-4;

/// The random spots in one check.
const SAMPLES: usize = 32;

/// A step gives up on its tactic after so many spheres, which bounds its time.
const TRIES: usize = 4;

/// So many of the spheres that a point touches are compared with their neighbours again.
const RANKED_ANEW: usize = 8;

/// A solver may be asked once in so many steps.
const STEPS_FOR_A_HARD_QUESTION: usize = 32;

#[derive(Clone, Copy)]
enum Tactic {
    /// Run a predicted counterexample, or else where one is most nearly predicted.
    Refute,
    /// Follow the model downhill from the least margin seen.
    Descend,
    /// Run where the spheres are least converged, or disagree.
    Refine,
    Explore,
}

/// The tactics take turns, so that none can starve the others.
const TURNS: [Tactic; 7] = {
    use Tactic::{Descend, Explore, Refine, Refute};
    [Explore, Descend, Refute, Explore, Descend, Refine, Refute]
};

pub struct Strategy {
    pub frame: Frame,
    pub model: Model,
    notes: Vec<Note>,
    /// The best converged and the largest first.
    unchecked: Queue,
    /// Spheres with a lead: counterexamples first, by convergence; then the rest, by margin over uncertainty.
    leads: Queue,
    /// The least margin first.
    lowest: Queue,
    /// The least converged and the largest first.
    unsettled: Queue,
    steps: usize,
    next_hard_question: usize,
}

/// What is known of a sphere beyond its fit.
struct Note {
    margin: f64,
    /// The longest step downhill still worth a run.
    trust: f64,
    descents: usize,
    lead: Option<Lead>,
    /// The formula has been asked about this fit.
    decided: bool,
}

/// Where a check found the least margin.
struct Lead {
    spot: Spot,
    /// The distance to the nearest tested point at the time.
    room: f64,
}

impl Strategy {
    pub fn new(frame: Frame) -> Strategy {
        Strategy {
            model: Model::new(frame.axes.len()),
            frame,
            notes: Vec::new(),
            unchecked: Queue::default(),
            leads: Queue::default(),
            lowest: Queue::default(),
            unsettled: Queue::default(),
            steps: 0,
            next_hard_question: STEPS_FOR_A_HARD_QUESTION,
        }
    }

    pub fn observe(&mut self, execution: usize, point: &Point, margin: f64) {
        let touched = self.model.insert(execution, self.frame.position(&point.input), point.outcome.outputs.clone());
        if !touched.is_empty() {
            self.notes.push(Note { margin, trust: f64::INFINITY, descents: 0, lead: None, decided: false });
        }
        for (rank, point) in touched.into_iter().enumerate() {
            let (doubt, note) = (self.model.doubt(point), &mut self.notes[point]);
            note.decided = false;
            let size = self.model.room(point);
            self.unchecked.set(point, (doubt + CONVERGED) / size);
            if note.margin.is_finite() {
                self.lowest.set(point, note.margin);
            }
            if rank < RANKED_ANEW {
                let seam = self.seam(point).map_or(0.0, |(_, worth)| worth);
                self.unsettled.set(point, -seam.max(self.unrest(point)));
            }
        }
    }

    /// A new admitted input, unless none turns up.
    pub fn next(&mut self, space: &mut Space, random: &mut Random) -> Option<Vec<f64>> {
        let tactic = TURNS[self.steps % TURNS.len()];
        self.steps += 1;
        let mut chosen = None;
        if self.model.sites.len() > self.frame.axes.len().min(8) + 1 {
            self.check_some(space, random);
            chosen = match tactic {
                Tactic::Refute => self.refute(space, random).or_else(|| self.refine(space, random)),
                Tactic::Descend => self.descend(space, random).or_else(|| self.refute(space, random)),
                Tactic::Refine => self.refine(space, random),
                Tactic::Explore => None,
            };
        }
        chosen.or_else(|| Explorer { frame: &self.frame, model: &self.model }.next(space, random))
    }

    /// Checks are lazy: two spheres that have changed, and one by chance, since a check can miss a narrow violation.
    fn check_some(&mut self, space: &mut Space, random: &mut Random) {
        let anywhere: Vec<f64> = self.frame.axes.iter().map(|_| random.random()).collect();
        let by_chance = self.model.tree.nearest(&anywhere, 1).first().map(|nearest| nearest.point);
        for point in [self.unchecked.pop(), self.unchecked.pop(), by_chance].into_iter().flatten() {
            self.check(point, Some(point) == by_chance, space, random);
        }
    }

    fn check(&mut self, point: usize, by_formula: bool, space: &mut Space, random: &mut Random) -> Option<()> {
        self.model.refresh(point);
        let (doubt, note) = (self.model.doubt(point), &mut self.notes[point]);
        let mut check = Check::of_cell(space, &self.frame, &self.model, point)?;
        let mut spot = check.sample(SAMPLES, random)?;
        if spot.value >= 0.0 && spot.value < 0.7 * note.margin {
            let reach = distance(&spot.position, self.model.tree.centre(point));
            spot = minimise(&mut check, spot, reach, 5);
        }
        if spot.value >= 0.0 && by_formula && doubt < CONVERGED && !std::mem::replace(&mut note.decided, true) {
            let hard = self.steps >= self.next_hard_question;
            if hard {
                // Ever rarer, so that a solver which does not help costs little.
                self.next_hard_question = self.steps + STEPS_FOR_A_HARD_QUESTION.max(self.steps / 4);
            }
            if let Answer::At(input) = check.decide(hard) {
                let answer = check.at(&self.frame.position(&input));
                spot = if answer.value < spot.value { answer } else { spot };
            }
        }
        let room = self.model.tree.nearest(&spot.position, 1).first()?.distance;
        let key = if spot.value < 0.0 {
            -room / (doubt + CONVERGED)
        } else {
            let odds = spot.value / check.uncertainty(&spot);
            (odds < 3.0).then_some((odds + 0.1) / room)?
        };
        let keeps_better = spot.value >= 0.0 && note.lead.as_ref().is_some_and(|lead| lead.spot.value < 0.0);
        if room > RESOLUTION && !keeps_better {
            note.lead = Some(Lead { spot, room });
            self.leads.set(point, key);
        }
        Some(())
    }

    fn refute(&mut self, space: &mut Space, random: &mut Random) -> Option<Vec<f64>> {
        while let Some(point) = self.leads.pop() {
            let Lead { spot, room } = self.notes[point].lead.take()?;
            // Later points may have answered the question, or changed the prediction.
            let nearest = *self.model.tree.nearest(&spot.position, 1).first()?;
            if nearest.distance < 0.5 * room {
                continue;
            }
            let witness = if nearest.distance < 0.99 * room { nearest.point } else { point };
            self.model.refresh(witness);
            let Some(mut check) = Check::of_cell(space, &self.frame, &self.model, witness) else { continue };
            let mut now = check.at(&spot.position);
            if spot.value < 0.0 && now.value >= 0.0 {
                continue;
            }
            now = check.perhaps_shallower(now, &self.model.spreads, random);
            if let Some(input) = self.runnable(&now.position, space) {
                return Some(input);
            }
        }
        None
    }

    /// A trust-region step (Conn, Scheinberg and Vicente, 2009) from the lowest local minimum that is not settled.
    fn descend(&mut self, space: &mut Space, random: &mut Random) -> Option<Vec<f64>> {
        let dimensions = self.frame.axes.len();
        let mut tries = 0;
        while tries < TRIES {
            let point = self.lowest.pop()?;
            let note = &self.notes[point];
            let mut nearest = self.model.sites[point].neighbours.iter().take(2 * dimensions + 1);
            let beaten = nearest.any(|other| (self.notes[other.point].margin, other.point) < (note.margin, point));
            if beaten || note.descents > 6 + 2 * dimensions {
                continue;
            }
            tries += 1;
            let Some(position) = self.step_down(point, space, random) else { continue };
            if let Some(input) = self.runnable(&position, space) {
                self.notes[point].descents += 1;
                self.lowest.set(point, self.notes[point].margin);
                return Some(input);
            }
        }
        None
    }

    fn step_down(&mut self, point: usize, space: &mut Space, random: &mut Random) -> Option<Vec<f64>> {
        self.model.refresh(point);
        let (centre, note) = (self.model.tree.centre(point), &mut self.notes[point]);
        let mut check = Check::of_sphere(space, &self.frame, &self.model, point)?;
        let radius = check.radius.min(note.trust);
        check.radius = radius;
        let here = Spot { position: centre.to_vec(), value: note.margin };
        let start = check.sample(8, random).filter(|spot| spot.value < here.value).unwrap_or(here);
        let lowest = minimise(&mut check, start, radius, 8 + 2 * centre.len());
        let lowest = check.polish(lowest, random);
        let lowest = check.perhaps_shallower(lowest, &self.model.spreads, random);
        let (gain, step) = (note.margin - lowest.value, distance(&lowest.position, centre));
        let clearance = self.model.tree.nearest(&lowest.position, 1).first()?.distance;
        let promising = gain > 0.02 * note.margin.abs() || (gain > 0.0 && step > 0.2 * radius && step > 1e-3);
        if promising && clearance > (0.05 * step).max(RESOLUTION) {
            note.trust = (0.7 * step).max(0.3 * radius);
            return Some(lowest.position);
        }
        // The model sees no way down. Unless it is sure of that, give it a better placed point.
        let aside = check.at(&moved(centre, &direction(centre.len(), random), 0.3 * radius));
        let unsure = !aside.value.is_finite() || check.uncertainty(&aside) > 0.2 * note.margin.abs();
        note.trust = 0.7 * radius;
        (unsure && radius > RESOLUTION).then_some(aside.position)
    }

    fn refine(&mut self, space: &mut Space, random: &mut Random) -> Option<Vec<f64>> {
        for _ in 0..TRIES {
            let point = self.unsettled.pop()?;
            self.model.refresh(point);
            let (centre, unrest) = (self.model.tree.centre(point), self.unrest(point));
            let position = match self.seam(point) {
                Some((other, worth)) if worth >= unrest => between(centre, self.model.tree.centre(other), 0.5),
                _ if unrest > 0.0 => moved(centre, &direction(centre.len(), random), 0.6 * self.model.room(point)),
                _ => continue,
            };
            if let Some(input) = self.runnable(&position, space) {
                return Some(input);
            }
        }
        None
    }

    /// The neighbour towards which bisection is worth most, and that worth.
    fn seam(&self, point: usize) -> Option<(usize, f64)> {
        let open = self.model.disagreements(point).filter(|(other, _)| other.distance > RESOLUTION);
        open.map(|(other, by)| (other.point, by.min(1.0) * other.distance.sqrt())).max_by(|a, b| a.1.total_cmp(&b.1))
    }

    /// The worth of one more point in a sphere that has not converged.
    fn unrest(&self, point: usize) -> f64 {
        let (convergence, room) = (self.model.sites[point].convergence, self.model.room(point));
        if convergence > AGREEMENT && room > RESOLUTION { 0.1 * convergence.min(1.0) * room } else { 0.0 }
    }

    fn runnable(&self, position: &[f64], space: &mut Space) -> Option<Vec<f64>> {
        Some(self.frame.input(position)).filter(|input| space.may_run(input))
    }
}
