//! Seeded inputs of an everyday kind. A search prefers extremes, which would misstate what a function tolerates.

use exec::Outcome;
use rand::{Rng as _, SeedableRng};
use resume::{Experiment, Reference, Rerunner};
use search::{Budget, Domain, Ordinal, Rng, Session, Work};
use subject::{Shape, Subject};

use super::{Fate, Inputs, values_in_use};

/// Drawing ends after this many tries in a row that add nothing, and more where there are more inputs to repeat.
const PATIENCE: usize = 500;
const PATIENCE_AN_INPUT: usize = 20;
/// Tries in a row that add nothing, before a search helps out.
const PLAIN_TRIES: usize = 50;
/// This much is done however late it is.
const EARLY_TRIES: usize = 20;
const EARLY_STEPS: u64 = 1_000_000;
const MOST_FAILED_MENDS: usize = 20;
const MENDING_WORK: Work = 2_000_000;
const MOST_HANGS: usize = 4;
/// The sizes of numbers whose range is only their type's.
const SCALES: [f64; 4] = [10.0, 100.0, 100.0, 1000.0];

impl Inputs {
    /// Up to `count` distinct inputs that are admitted, return, and are none of `known`. A smaller count gives the first
    /// of the same inputs.
    pub fn drawn(
        experiment: &Experiment,
        rerunner: &mut Rerunner,
        (count, seed): (usize, u64),
        known: &[Reference],
        is_spent: &dyn Fn() -> bool,
    ) -> Inputs {
        let subject = &experiment.subject;
        let seen = known.iter().map(|it| values_in_use(subject, &it.cells, &it.words)).collect();
        let (mut inputs, mut drawer) = (Inputs { seen, ..Inputs::default() }, Drawer::new(subject, seed));
        let (runnable, mut mender) = (std::cell::OnceCell::new(), None);
        let (mut misses, mut failed_mends, mut hangs) = (0, 0, 0);
        while inputs.references.len() < count
            && misses < PATIENCE + PATIENCE_AN_INPUT * (inputs.references.len() + known.len())
            && failed_mends < MOST_FAILED_MENDS
            && hangs < MOST_HANGS
            && !inputs.is_full()
        {
            // One hang can take all the time, and must not cost the study the quick inputs that come after it.
            let kept = &inputs.references;
            let is_early =
                misses + kept.len() < EARLY_TRIES && kept.iter().map(|it| it.steps).sum::<u64>() < EARLY_STEPS;
            if !is_early && is_spent() {
                inputs.is_cut_short = true;
                break;
            }
            // What does not work at full size may work in the small, and a list may have to be sorted.
            let mut cells = drawer.draw(hangs > 0 || misses >= PLAIN_TRIES && misses % 3 == 0);
            if misses % 4 == 3 {
                subject.inputs.iter().for_each(|(_, shape)| drawer.sort_lists(shape, &mut cells));
            }
            let mut fate = inputs.offer(subject, rerunner, &cells);
            if fate == Fate::Rejected && misses >= PLAIN_TRIES {
                let runnable = runnable.get_or_init(|| without_markers(experiment));
                let session =
                    mender.get_or_insert_with(|| Session::new(runnable, Budget { seed, ..Budget::default() }));
                if session.as_mut().is_ok_and(|session| mend(session, &mut cells, misses % 2 == 1)) {
                    fate = inputs.offer(subject, rerunner, &cells);
                }
                failed_mends += usize::from(fate == Fate::Rejected);
            }
            hangs += usize::from(fate == Fate::LeftOut(Outcome::OutOfSteps));
            (misses, failed_mends) = if fate == Fate::Kept { (0, 0) } else { (misses + 1, failed_mends) };
        }
        inputs
    }
}

struct Drawer {
    domains: Vec<Domain>,
    rng: Rng,
}

impl Drawer {
    fn new(subject: &Subject, seed: u64) -> Drawer {
        Drawer { domains: subject.cells.iter().map(Domain::new).collect(), rng: Rng::seed_from_u64(seed) }
    }

    /// Evenly in each range that the user gave, unless the input is to be small.
    fn draw(&mut self, is_small: bool) -> Vec<u64> {
        let rng = &mut self.rng;
        let scale = if is_small { SCALES[0] } else { SCALES[rng.random_range(0..SCALES.len())] };
        let value = |domain: &Domain| {
            let is_narrow = !domain.is_numeric() || domain.difference(domain.low, domain.high) <= 2.0 * scale;
            let ordinal = match is_narrow || domain.is_bounded() && !is_small {
                true if domain.scalar.is_float() => domain.between(domain.low, domain.high, rng.random()),
                true => rng.random_range(domain.low..=domain.high),
                false => near_zero(domain, scale, rng),
            };
            domain.bits(ordinal)
        };
        self.domains.iter().map(value).collect()
    }

    fn sort_lists(&self, shape: &Shape, cells: &mut [u64]) {
        let number = |item: &Shape| if let Shape::Leaf(cell, _) = *item { Some(cell) } else { None };
        if let Shape::List { items, .. } = shape
            && let Some(list) = items.iter().map(number).collect::<Option<Vec<usize>>>()
        {
            let mut ordinals: Vec<Ordinal> = list.iter().map(|&cell| self.domains[cell].ordinal(cells[cell])).collect();
            ordinals.sort_unstable();
            for (cell, ordinal) in list.into_iter().zip(ordinals) {
                cells[cell] = self.domains[cell].bits(self.domains[cell].clamp(ordinal));
            }
        } else {
            shape.parts().for_each(|part| self.sort_lists(part, cells));
        }
    }
}

/// A value within `scale` of the one that is nearest to zero, and more often above it than below.
fn near_zero(domain: &Domain, scale: f64, rng: &mut Rng) -> Ordinal {
    let centre = domain.clamp(0);
    let reach = scale.max(domain.value(centre).abs());
    let [below, above] = [-reach, reach].map(|distance| domain.moved(centre, distance));
    let end = if above == centre || below < centre && rng.random_bool(0.25) { below } else { above };
    if domain.scalar.is_float() {
        domain.between(centre, end, rng.random())
    } else {
        rng.random_range(centre.min(end)..=centre.max(end))
    }
}

/// Solves the clauses that reject an input, or first draws another as a search would.
fn mend(session: &mut Session, cells: &mut Vec<u64>, starts_afresh: bool) -> bool {
    if starts_afresh {
        session.space().sample(&mut session.rng, cells);
    }
    search::admit(session, cells, &[], MENDING_WORK) == Ok(true)
}

/// The counting program changes nothing when the cells that choose a value are missing.
fn without_markers(experiment: &Experiment) -> Subject {
    Subject {
        program: (*experiment.counting).clone(),
        word_count: experiment.word_count(),
        ..experiment.subject.clone()
    }
}
