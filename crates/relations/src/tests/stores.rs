//! The stores against enumeration of small grids.

use std::fmt::Debug;

use domains::{Lattice, Thresholds, laws};
use ir::{EntityRef, Value};
use rand::{Rng, SeedableRng};

use super::{Random, pick};
use crate::linear::{Dim, Linear};
use crate::octagon::{IntegerOctagon, Octagon, Signed};
use crate::polyhedron::Polyhedron;
use crate::store::{Store, UNBOUNDED};

type Point = [i128; 3];

fn dim(index: usize) -> Dim {
    Dim::new(Value::new(index), false)
}

fn grid() -> Vec<Point> {
    (0..343).map(|n| [n % 7 - 3, n / 7 % 7 - 3, n / 49 - 3]).collect()
}

fn form(coefficients: Point, constant: i128) -> Linear {
    Linear { terms: (0..3).map(dim).zip(coefficients).filter(|term| term.1 != 0).collect(), constant }
}

fn at(form: &Linear, point: &Point) -> i128 {
    form.terms.iter().map(|(dim, coefficient)| coefficient * point[dim.value.index()]).sum::<i128>() + form.constant
}

fn contains(store: &impl Store, point: &Point) -> bool {
    !store.is_bottom() && store.constraints().iter().all(|form| at(form, point) <= 0)
}

fn octagonal(random: &mut Random) -> Linear {
    let mut coefficients = [0; 3].map(|_| pick(random, &[-1, 0, 1, 1, -1]));
    coefficients[random.random_range(0..3)] = 0;
    form(coefficients, random.random_range(-3..2))
}

fn general(random: &mut Random) -> Linear {
    form([0; 3].map(|_| random.random_range(-3..=3)), random.random_range(-4..2))
}

fn store<S: Store>(limits: (i128, i128), forms: &[Linear]) -> S {
    let mut store = S::default();
    (0..3).for_each(|index| store.limit(dim(index), limits));
    forms.iter().for_each(|form| store.constrain(form));
    store
}

fn obeys_the_laws<S: Store + Debug>(constraint: fn(&mut Random) -> Linear) {
    let random = &mut Random::seed_from_u64(1);
    let mut sample = |index: usize| {
        let forms: Vec<_> = (0..index % 5).map(|_| constraint(random)).collect();
        let mut store = store::<S>(pick(random, &[UNBOUNDED, (-3, 3), (0, 1), (2, 2)]), &forms);
        // Joins look harder at what has just been assigned.
        store.assign(&[(dim(0).pending(true), Linear::of(dim(0)))]);
        store.retain(&|kept| kept != dim(0));
        store.settle();
        store
    };
    let samples: Vec<S> = (0..16).map(&mut sample).collect();
    let points: Vec<Point> = grid().into_iter().step_by(3).collect();
    laws::check(&samples, &points, contains, &Thresholds::default());
}

#[test]
fn integer_stores_obey_the_laws() {
    obeys_the_laws::<IntegerOctagon>(octagonal);
    obeys_the_laws::<Polyhedron>(general);
}

#[test]
fn float_octagons_obey_the_laws() {
    let random = &mut Random::seed_from_u64(2);
    let mut sample = |size: usize| {
        let mut octagon = Octagon::<f64>::default();
        for index in 0..3 {
            octagon.limit(dim(index).into(), pick(random, &[0.5, 2.25, f64::INFINITY]));
            octagon.limit(-Signed::from(dim(index)), pick(random, &[0.0, 1.5, f64::INFINITY]));
        }
        for first in 0..size % 4 {
            let [x, y] = [first, (first + 1) % 3].map(|index| Signed { dim: dim(index), negative: random.random() });
            octagon.relate(x, y, pick(random, &[-0.5, 0.0, 0.75]));
        }
        octagon
    };
    let samples: Vec<_> = (0..16).map(&mut sample).collect();
    let contains = |octagon: &Octagon<f64>, point: &Point| {
        let read = |x: Signed| point[x.dim.value.index()] as f64 * if x.negative { -0.5 } else { 0.5 };
        let mut all = octagon.dims().map(Signed::from).flat_map(|x| [x, -x]);
        !octagon.is_bottom()
            && all.all(|x| read(x) <= octagon.upper(x))
            && octagon.relations().all(|(x, y, bound)| read(x) + read(y) <= bound)
    };
    laws::check(&samples, &grid(), contains, &Thresholds::default());
}

/// Returns how many of the bounds are reached by an integer point.
fn bounds_all_points<S: Store>(constraint: fn(&mut Random) -> Linear) -> (usize, usize) {
    let (random, grid, mut exact, mut total) = (&mut Random::seed_from_u64(3), grid(), 0, 0);
    for _ in 0..400 {
        let forms: Vec<_> = (0..4).map(|_| constraint(random)).collect();
        let (mut store, goal) = (store::<S>((-3, 3), &forms), Linear { constant: 0, ..constraint(random) });
        let inside: Vec<_> = grid.iter().filter(|point| forms.iter().all(|form| at(form, point) <= 0)).collect();
        let Some(most) = inside.iter().map(|point| at(&goal, point)).max() else { continue };
        let upper = store.span(&goal.terms).1;
        assert!(most <= upper, "{goal:?} reaches {most}, not {upper}, under {forms:?}");
        (exact, total) = (exact + usize::from(most == upper), total + 1);
        store.retain(&|kept| kept != dim(1));
        assert!(inside.iter().all(|point| contains(&store, &[point[0], 99, point[2]])), "projecting {forms:?}");
    }
    (exact, total)
}

#[test]
fn octagons_are_closed_tightly() {
    let (exact, total) = bounds_all_points::<IntegerOctagon>(octagonal);
    assert_eq!(exact, total);
    bounds_all_points::<IntegerOctagon>(general);
}

#[test]
fn polyhedra_bound_and_project() {
    let (exact, total) = bounds_all_points::<Polyhedron>(general);
    assert!(exact * 4 > total, "{exact} of {total}");
}

#[test]
fn no_unit_is_lost_at_64_bits() {
    fn check<S: Store>() {
        let most = i128::from(u64::MAX);
        let store = store::<S>((0, most), &[form([1, -1, 0], 1), form([0, 1, -1], 1)]);
        assert_eq!(store.span(&[(dim(0), 1)]), (0, most - 2));
    }
    check::<IntegerOctagon>();
    check::<Polyhedron>();
}

#[test]
fn widening_ends_on_a_turning_cone() {
    fn check<S: Store + Debug>() {
        let round = std::cell::Cell::new(0);
        let step = |state: &S| {
            let n = round.replace(round.get() + 1);
            state.join(&store(
                UNBOUNDED,
                &[form([1, 0, 0], -n), form([-1, 0, 0], n), form([0, 1, 0], -n * n), form([-n, 1, 1], 0)],
            ))
        };
        laws::check_widening(&store::<S>((0, 0), &[]), step, 20, &Thresholds::default());
    }
    check::<IntegerOctagon>();
    check::<Polyhedron>();
}
