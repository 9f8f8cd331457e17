//! Minimises a distance one cell at a time: Korel's alternating variable method, with secant steps, which solve a
//! linear condition at once, and Hooke and Jeeves's pattern move, which follows a valley.

use crate::{Domain, Ordinal, Point, Session, Spent, Work};

/// How far an input is from what is sought.
#[derive(Clone, Copy, Debug)]
pub struct Reading {
    /// 0 when it is found.
    pub distance: f64,
    /// A signed quantity whose zero is worth aiming at, or NaN.
    pub margin: f64,
}

impl Reading {
    /// The input says nothing: it did not get as far as the place in question.
    pub const NONE: Reading = Reading { distance: f64::INFINITY, margin: f64::NAN };

    pub fn is_found(self) -> bool {
        self.distance == 0.0
    }
}

/// Measures an input. It may change cells other than the ones that were just moved, to keep the input meaningful.
pub type Objective<'a> = dyn FnMut(&mut Session, &mut Point, &[usize]) -> Result<Reading, Spent> + 'a;

/// Moves `cells`, in this order, until the distance is 0, stops falling, or `work` is used. Gives the best input.
pub fn descend(
    session: &mut Session,
    mut start: Point,
    cells: &[usize],
    work: Work,
    objective: &mut Objective,
) -> Result<(Point, Reading), Spent> {
    let give_up_at = session.meter.work() + work;
    let reading = objective(session, &mut start, &[])?;
    let mut descent = Descent { session, objective, give_up_at, trial: start.clone(), best: start, reading };
    match descent.sweeps(cells) {
        Err(Halt::Spent) => Err(Spent),
        Ok(()) | Err(Halt::Done) => Ok((descent.best, descent.reading)),
    }
}

/// For an equality that each line crosses between two values, as `a * a + b * b == c * c` does: steps one cell along, and
/// keeps another at the crossing, until it falls on a value.
pub(crate) fn follow_zero(
    session: &mut Session,
    start: Point,
    cells: &[usize],
    work: Work,
    objective: &mut Objective,
) -> Result<(), Spent> {
    const MOST_STEPS_TO_CROSS: usize = 12;
    let [walker, solver, ..] = *cells else { return Ok(()) };
    let (space, give_up_at) = (session.space(), session.meter.work() + work);
    'direction: for direction in [1, -1] {
        let (mut point, mut drift) = (start.clone(), 0);
        while session.meter.work() < give_up_at {
            let (next, before) = (space.ordinal(&point, walker) + direction, space.ordinal(&point, solver));
            if !space.domains[walker].contains(next) {
                continue 'direction;
            }
            space.set(&mut point, walker, next);
            let mut read = |session: &mut Session, point: &mut Point, ordinal: Ordinal| {
                space.set(point, solver, space.domains[solver].clamp(ordinal));
                objective(session, point, cells)
            };
            // The crossing has moved about as far as it did last time.
            let (mut at, mut step, mut is_crossed) = (before + drift, 1, false);
            let mut reading = read(session, &mut point, at)?;
            for turn in 0..MOST_STEPS_TO_CROSS {
                let other = if reading.is_found() { reading } else { read(session, &mut point, at + step)? };
                if other.is_found() {
                    return Ok(());
                }
                is_crossed = other.margin * reading.margin.signum() < 0.0;
                match other.distance < reading.distance {
                    _ if is_crossed => break,
                    true => (at, reading) = (at + step, other),
                    false if turn == 0 => step = -step,
                    false => break,
                }
            }
            if !is_crossed {
                continue 'direction;
            }
            space.set(&mut point, solver, space.domains[solver].clamp(at));
            drift = at - before;
        }
    }
    Ok(())
}

enum Halt {
    Done,
    Spent,
}

struct Descent<'a, 'b, 'c> {
    session: &'a mut Session<'c>,
    objective: &'a mut Objective<'b>,
    give_up_at: Work,
    best: Point,
    reading: Reading,
    trial: Point,
}

/// A position on the line being searched, and the margin there.
type Mark = (Ordinal, f64);

/// Beyond this many cells, equal values are chance and not structure.
const MOST_CELLS_FOR_TIES: usize = 16;

impl Descent<'_, '_, '_> {
    fn sweeps(&mut self, cells: &[usize]) -> Result<(), Halt> {
        let space = self.session.space();
        while !self.reading.is_found() {
            let (before, distance) = (self.best.clone(), self.reading.distance);
            for &cell in cells {
                self.line(&space.domains[cell], &[cell])?;
                if cells.len() <= MOST_CELLS_FOR_TIES {
                    let group = space.tied_to(&self.best, cell, cells);
                    if group.len() > 1 && group.iter().all(|&other| other >= cell) {
                        self.line(&space.domains[cell], &group)?;
                    }
                }
            }
            self.extrapolate(&before, cells)?;
            if self.reading.distance >= 0.99 * distance || cells.len() == 1 {
                break;
            }
        }
        Ok(())
    }

    fn line(&mut self, domain: &Domain, group: &[usize]) -> Result<(), Halt> {
        let start: Mark = (domain.ordinal(self.best[group[0]]), self.reading.margin);
        let (distance, scale) = (self.reading.distance, domain.value(start.0).abs().max(domain.unit()));
        let near = if domain.scalar.is_float() { scale / 1024.0 } else { (scale / 1024.0).max(1.0) };
        let space = self.session.space();
        let [far, farther] = [(); 2].map(|()| space.draw(group[0], &mut self.session.rng));
        let mut matters = false;
        for ordinal in [domain.moved(start.0, near), domain.moved(start.0, -near), far, farther] {
            let reading = self.try_at(group, ordinal)?;
            matters |= reading.distance != distance;
            if (reading.margin - start.1).abs() > 0.0 {
                if self.secant(domain, group, start, (ordinal, reading.margin))? {
                    return Ok(());
                }
                break;
            }
        }
        if matters { self.pattern(domain, group, start.1) } else { Ok(()) }
    }

    /// Extrapolates to the margin's zero. True if it was passed, and pinned down.
    fn secant(&mut self, domain: &Domain, group: &[usize], mut a: Mark, mut b: Mark) -> Result<bool, Halt> {
        for _ in 0..12 {
            if a.1 * b.1.signum() < 0.0 {
                return self.bracket(domain, group, a, b).map(|()| true);
            }
            if a.1.abs() < b.1.abs() {
                std::mem::swap(&mut a, &mut b);
            }
            let next = toward_zero(domain, a, b);
            if next == b.0 || next == a.0 {
                break;
            }
            let margin = self.try_at(group, next)?.margin;
            if !(margin.abs() < b.1.abs() || margin * b.1.signum() < 0.0) {
                break;
            }
            (a, b) = (b, (next, margin));
        }
        Ok(false)
    }

    /// Narrows two marks of opposite signs down to neighbours, by turns with a secant and by halving.
    fn bracket(&mut self, domain: &Domain, group: &[usize], mut a: Mark, mut b: Mark) -> Result<(), Halt> {
        let mut turn = 0;
        while (a.0 - b.0).abs() > 1 {
            let guess = if turn % 2 == 0 && turn < 16 { toward_zero(domain, a, b) } else { a.0.midpoint(b.0) };
            let next = guess.clamp(a.0.min(b.0) + 1, a.0.max(b.0) - 1);
            let margin = self.try_at(group, next)?.margin;
            *(if margin * a.1.signum() > 0.0 { &mut a } else { &mut b }) = (next, margin);
            turn += 1;
        }
        Ok(())
    }

    /// Steps both ways, further after each success and less far after each failure.
    fn pattern(&mut self, domain: &Domain, group: &[usize], first_margin: f64) -> Result<(), Halt> {
        let smallest = if domain.scalar.is_float() { 0.0 } else { 1.0 };
        let mut step = domain.value(domain.ordinal(self.best[group[0]])).abs().max(domain.unit()) / 2.0;
        let mut growth = 2.0;
        for _ in 0..100 {
            step = step.abs().clamp(smallest, f64::MAX).copysign(step);
            let (here, reading) = (domain.ordinal(self.best[group[0]]), self.reading);
            let mut is_flat = true;
            for _ in 0..2 {
                let next = domain.moved(here, step);
                let there = if next == here { reading } else { self.try_at(group, next)? };
                if there.margin * first_margin.signum() < 0.0 && reading.margin * first_margin.signum() > 0.0 {
                    return self.bracket(domain, group, (here, reading.margin), (next, there.margin));
                }
                is_flat &= there.distance == reading.distance;
                if there.distance < reading.distance {
                    break;
                }
                step = -step;
            }
            if self.reading.distance < reading.distance {
                (step, growth) = (step * growth, (growth * growth).min(1e6));
            } else if is_flat || step.abs() <= smallest {
                break;
            } else {
                (step, growth) = (step / (2.0 * growth), 2.0);
            }
        }
        Ok(())
    }

    /// Goes on in the direction that the last sweep took.
    fn extrapolate(&mut self, before: &Point, cells: &[usize]) -> Result<(), Halt> {
        let space = self.session.space();
        let moved: Vec<usize> = cells.iter().copied().filter(|&cell| before[cell] != self.best[cell]).collect();
        let mut distance = f64::INFINITY;
        while moved.len() > 1 && self.reading.distance < distance {
            distance = self.reading.distance;
            self.trial.clone_from(&self.best);
            for &cell in &moved {
                let (domain, here) = (&space.domains[cell], space.ordinal(&self.best, cell));
                let next = domain.moved(here, domain.difference(space.ordinal(before, cell), here));
                space.set(&mut self.trial, cell, next);
            }
            self.measure(&moved)?;
        }
        Ok(())
    }

    fn try_at(&mut self, group: &[usize], ordinal: Ordinal) -> Result<Reading, Halt> {
        self.trial.clone_from(&self.best);
        self.session.space().set_all(&mut self.trial, group, ordinal);
        if self.trial == self.best { Ok(self.reading) } else { self.measure(group) }
    }

    fn measure(&mut self, moved: &[usize]) -> Result<Reading, Halt> {
        if self.session.meter.work() > self.give_up_at {
            return Err(Halt::Done);
        }
        let reading = (self.objective)(self.session, &mut self.trial, moved).map_err(|Spent| Halt::Spent)?;
        if reading.distance < self.reading.distance {
            std::mem::swap(&mut self.best, &mut self.trial);
            self.reading = reading;
        }
        if reading.is_found() { Err(Halt::Done) } else { Ok(reading) }
    }
}

/// Where the line through two marks has a margin of zero.
fn toward_zero(domain: &Domain, a: Mark, b: Mark) -> Ordinal {
    let step = domain.difference(a.0, b.0) * (b.1 / (a.1 - b.1));
    if step.is_nan() { b.0 } else { domain.moved(b.0, step) }
}
