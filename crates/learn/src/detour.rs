//! Short searches in a part of the space, which a model of its own can learn in a few runs.

use rand::Rng;
use rand::seq::IndexedRandom;

use crate::Warp;
use crate::explore::Random;
use crate::space::Frame;
use crate::strategy::Strategy;

/// With more inputs than this, some runs go to slices.
const FEW_INPUTS: usize = 3;

/// The runs of a detour, for each input that varies in it.
const RUNS: usize = 20;

/// A slice whose outputs are polynomials all over is left after this many runs for each input.
const RUNS_IF_EXACT: usize = 6;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Route {
    /// Only one or two inputs vary. Its points would be ill placed for the whole model, so it keeps its own spheres.
    Slice,
    /// A box without the warp, which bends even a polynomial out of shape. The whole model gets its points too.
    Zoom,
}

pub struct Detour {
    pub route: Route,
    pub strategy: Strategy,
}

impl Route {
    /// One that suits the space, if any does.
    pub fn choose(whole: &Frame, random: &mut Random) -> Option<Route> {
        let slice = (whole.axes.len() > FEW_INPUTS).then_some(Route::Slice);
        let zoom = whole.scales.iter().any(|scale| scale.warp != Warp::Linear).then_some(Route::Zoom);
        slice.into_iter().chain(zoom).collect::<Vec<_>>().choose(random).copied()
    }
}

impl Detour {
    /// The inputs take turns to be sliced along, by the number of detours so far.
    pub fn new(route: Route, turn: usize, whole: &Frame, through: &[f64], random: &mut Random) -> Detour {
        let mut all: Vec<_> = whole.axes.iter().copied().zip(whole.scales.iter().copied()).collect();
        let widening = 10f64.powf(random.random_range(0.0..2.5));
        let count = if random.random_ratio(1, 5) { 2 } else { 1 };
        let (axes, scales) = match route {
            Route::Slice => {
                let first = all.swap_remove(turn % all.len());
                [first].into_iter().chain(all.choose(random).copied()).take(count).unzip()
            }
            Route::Zoom => all.iter().map(|&(input, scale)| (input, scale.around(through[input], widening))).unzip(),
        };
        Detour { route, strategy: Strategy::new(Frame { axes, scales, base: through.to_vec() }) }
    }

    pub fn is_over(&self) -> bool {
        let (model, inputs) = (&self.strategy.model, self.strategy.frame.axes.len());
        let agreed = || (0..model.sites.len()).all(|point| model.disagreements(point).next().is_none());
        match self.route {
            Route::Slice => {
                model.sites.len() > RUNS * inputs || (model.sites.len() > RUNS_IF_EXACT * inputs && agreed())
            }
            Route::Zoom => model.sites.len() > RUNS + model.neighbours,
        }
    }
}
