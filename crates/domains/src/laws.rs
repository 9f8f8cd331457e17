//! The laws that every domain's tests check.

use std::fmt::Debug;

use crate::{Lattice, Thresholds};

const MOST_WIDENINGS: usize = 200;

/// Panics unless the laws hold for all pairs and triples of `samples`, of which about twenty are enough.
///
/// `contains` tells whether a concrete state lies in an element, without the help of the operations under test.
pub fn check<L: Lattice + Debug, P: Debug>(
    samples: &[L],
    points: &[P],
    contains: impl Fn(&L, &P) -> bool,
    thresholds: &Thresholds,
) {
    assert!(samples.iter().any(|a| points.iter().any(|point| contains(a, point))), "no sample holds any point");
    for a in samples {
        assert!(a.leq(a), "the order is not reflexive at {a:?}");
        for (name, same) in [("join", a.join(a)), ("meet", a.meet(a)), ("widening", a.widen(a, thresholds))] {
            assert!(same.leq(a) && a.leq(&same), "the {name} of {a:?} with itself is {same:?}");
        }
        for b in samples {
            let (join, meet, wide, narrow) = (a.join(b), a.meet(b), a.widen(b, thresholds), a.narrow(b));
            let is_within = a.leq(b);
            let law = |holds: bool, name: &str, found: &dyn Debug| {
                assert!(holds, "broken: {name}\na = {a:?}\nb = {b:?}\nat {found:?}");
            };
            law(!a.is_bottom() || is_within, "bottom is least", &());
            law(a.leq(&join) && b.leq(&join), "the join is above both", &join);
            law(!is_within || join.leq(b), "the join with a part adds nothing", &join);
            law(meet.leq(a), "the meet is below the first", &meet);
            law(!is_within || a.leq(&meet), "the meet with a whole takes nothing", &meet);
            law(a.leq(&wide) && b.leq(&wide), "the widening is above both", &wide);
            law(narrow.leq(a), "the narrowing is below the first", &narrow);
            for point in points {
                let (in_a, in_b) = (contains(a, point), contains(b, point));
                law(!(in_a && a.is_bottom()), "bottom is empty", point);
                law(!(in_a && is_within) || in_b, "the order is inclusion", point);
                law(!(in_a || in_b) || contains(&join, point), "the join holds the union", point);
                law(!(in_a || in_b) || contains(&wide, point), "the widening holds the union", point);
                law(!(in_a && in_b) || contains(&meet, point), "the meet holds the intersection", point);
                law(!(in_a && in_b) || contains(&narrow, point), "the narrowing holds the intersection", point);
            }
            for c in samples.iter().filter(|c| is_within && b.leq(c)) {
                law(a.leq(c), "the order is transitive", c);
            }
        }
        check_widening(
            a,
            |state| samples.iter().find(|b| !b.leq(state)).unwrap_or(state).clone(),
            MOST_WIDENINGS,
            thresholds,
        );
    }
}

/// Panics unless widening by `step`, which may grow without end, reaches a state that holds its step in time.
pub fn check_widening<L: Lattice + Debug>(start: &L, step: impl Fn(&L) -> L, most: usize, thresholds: &Thresholds) {
    let mut state = start.clone();
    for _ in 0..most {
        let next = step(&state);
        if next.leq(&state) {
            return;
        }
        state = state.widen(&next, thresholds);
    }
    panic!("widening from {start:?} still grows after {most} steps, at {state:?}");
}
