//! Replaces the values of a witness by simpler ones: zero, small, positive, and with few digits.

use subject::Scalar;

use crate::{Domain, Ordinal, Point, Session, Spent, Work};

/// Says whether an input is still a witness, and keeps it if so. It is only ever asked about simpler inputs.
pub type IsWitness<'a> = dyn FnMut(&mut Session, &Point) -> Result<bool, Spent> + 'a;

const MOST_WORK: Work = 10_000_000;
const MOST_PASSES: usize = 4;

pub fn shrink(session: &mut Session, point: Point, cells: &[usize], is_witness: &mut IsWitness) -> Result<(), Spent> {
    let (space, give_up_at) = (session.space(), session.meter.work() + MOST_WORK);
    let mut shrinker = Shrinker { session, point, is_witness, give_up_at };
    // Lengths are integers, and a shorter array makes all that follows cheaper.
    let mut cells = cells.to_vec();
    cells.sort_by_key(|&cell| space.domains[cell].scalar.is_float());
    for _ in 0..MOST_PASSES {
        let before = shrinker.point.clone();
        shrinker.drop_items()?;
        for &cell in &cells {
            let group = space.tied_to(&shrinker.point, cell, &cells);
            if group.len() > 1 && group.iter().all(|&other| other >= cell) {
                shrinker.simplify(&space.domains[cell], &group)?;
            }
            shrinker.simplify(&space.domains[cell], &[cell])?;
        }
        if shrinker.point == before {
            break;
        }
    }
    Ok(())
}

struct Shrinker<'a, 'b, 'c> {
    session: &'a mut Session<'b>,
    point: Point,
    is_witness: &'a mut IsWitness<'c>,
    give_up_at: Work,
}

impl Shrinker<'_, '_, '_> {
    /// Takes runs of items out of each list that has its own length, long runs first.
    fn drop_items(&mut self) -> Result<(), Spent> {
        let space = self.session.space();
        for (list, length) in space.lists.iter().filter_map(|list| Some((list, list.length?))) {
            let mut run = list.used(&self.point).next_power_of_two();
            while run > 0 {
                let mut start = 0;
                while start + run <= list.used(&self.point) && self.session.meter.work() < self.give_up_at {
                    let (mut trial, rest) = (self.point.clone(), list.used(&self.point) - run);
                    (start..rest).for_each(|item| space.copy_item(&mut trial, list, item + run, item));
                    trial[length] = rest as u64;
                    if !space.domains[length].contains(rest as Ordinal) || !self.keeps(trial)? {
                        start += run;
                    }
                }
                run /= 2;
            }
        }
        Ok(())
    }

    fn simplify(&mut self, domain: &Domain, group: &[usize]) -> Result<(), Spent> {
        let current = domain.ordinal(self.point[group[0]]);
        let mut candidates = vec![domain.clamp(0), domain.low, domain.high, -current];
        candidates.extend((1..=10).flat_map(|small| [domain.round(small.into()), -domain.round(small.into())]));
        if domain.scalar.is_float() {
            candidates.extend([0.5, -0.5, 0.1, -0.1].map(|value| domain.round(value)));
            let exponents = (2..=12).chain((20..=300).step_by(10)).flat_map(|exponent| [exponent, -exponent]);
            let value = domain.value(current);
            candidates
                .extend(exponents.filter_map(|exponent| decimal(domain, &format!("{}e{exponent}", value.signum()))));
            candidates.extend(roundings(domain, value));
            candidates.extend(
                [f64::INFINITY, f64::NAN].map(|special| domain.ordinal(domain.scalar.ty().float_bits(special) as u64)),
            );
        } else {
            // Failing values need not form one range, and bisection alone would then stay far out.
            let powers = (4..64).map(|k| 1 << k).chain((2..19).map(|k| Ordinal::pow(10, k)));
            candidates.extend(powers.flat_map(|power| [power - 1, power].map(|size| size * current.signum())));
        }
        candidates.retain(|&candidate| {
            domain.contains(candidate) && complexity(domain, candidate) < complexity(domain, current)
        });
        candidates.sort_by_cached_key(|&candidate| complexity(domain, candidate));
        candidates.dedup();
        for candidate in candidates {
            if self.accepts(group, candidate)? {
                break;
            }
        }
        if domain.scalar.is_float() { Ok(()) } else { self.bisect_toward_zero(domain, group) }
    }

    fn bisect_toward_zero(&mut self, domain: &Domain, group: &[usize]) -> Result<(), Spent> {
        let (mut witness, mut other) = (domain.ordinal(self.point[group[0]]), domain.clamp(0));
        while (witness - other).abs() > 1 {
            let middle = witness.midpoint(other);
            *(if self.accepts(group, middle)? { &mut witness } else { &mut other }) = middle;
        }
        Ok(())
    }

    fn accepts(&mut self, group: &[usize], ordinal: Ordinal) -> Result<bool, Spent> {
        let mut trial = self.point.clone();
        self.session.space().set_all(&mut trial, group, ordinal);
        self.keeps(trial)
    }

    fn keeps(&mut self, trial: Point) -> Result<bool, Spent> {
        let accepted = self.session.meter.work() < self.give_up_at && (self.is_witness)(self.session, &trial)?;
        if accepted {
            self.point = trial;
        }
        Ok(accepted)
    }
}

/// Less is simpler. For a float, that is first the digits and the exponent that it takes to write.
fn complexity(domain: &Domain, ordinal: Ordinal) -> (usize, Ordinal, bool) {
    if !domain.scalar.is_float() || ordinal == 0 {
        return (0, ordinal.abs(), ordinal < 0);
    }
    let value = domain.value(ordinal).abs();
    if !value.is_finite() {
        return (usize::MAX, ordinal.abs(), ordinal < 0);
    }
    let text = if domain.scalar == Scalar::F32 { format!("{:e}", value as f32) } else { format!("{value:e}") };
    let digits = text.find('e').unwrap_or(text.len());
    let exponent_length = (1.0 + value.log10().floor().abs()).log2() as usize;
    (digits + exponent_length, (ordinal.abs() - domain.round(1.0)).abs(), ordinal < 0)
}

/// The value cut to each number of significant digits, rounded down, to nearest and up.
fn roundings(domain: &Domain, value: f64) -> impl Iterator<Item = Ordinal> {
    (0..16).flat_map(move |decimals: i32| {
        let text = format!("{value:.*e}", decimals as usize);
        let (digits, exponent) = text.split_once('e').unwrap_or(("0", "0"));
        let digits: i64 = digits.replace('.', "").parse().unwrap_or(0);
        let exponent = exponent.parse().unwrap_or(0) - decimals;
        [digits, digits - 1, digits + 1]
            .into_iter()
            .filter_map(move |digits| decimal(domain, &format!("{digits}e{exponent}")))
    })
}

fn decimal(domain: &Domain, text: &str) -> Option<Ordinal> {
    text.parse().ok().map(|value| domain.round(value))
}
