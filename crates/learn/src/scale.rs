//! Maps each input to the unit interval, so that distances weigh inputs alike.

use crate::{Input, Kind};

/// A range that reaches beyond this is searched by magnitude, since its small values would never come up.
const WIDE: f64 = 1e9;

/// A positive range whose ends are this many times apart is searched by magnitude too.
const MANY_MAGNITUDES: f64 = 1e6;

/// The scaled input is `(warp(x) - warp(low)) / (warp(high) - warp(low))`.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Scale {
    pub low: f64,
    pub high: f64,
    pub warp: Warp,
    kind: Kind,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Warp {
    /// `x`
    Linear,
    /// `ln(x)`
    Log,
    /// `asinh(asinh(x))`: nearly linear round zero, and half of all doubles' range goes to magnitudes under 1e8.
    DoubleAsinh,
}

impl Scale {
    pub(crate) fn new(input: Input) -> Scale {
        let most = if input.kind == Kind::Single { f64::from(f32::MAX) } else { f64::MAX };
        let (mut low, mut high) = (input.low.max(-most).min(most), input.high.min(most).max(-most));
        match input.kind {
            Kind::Double => {}
            Kind::Integer => (low, high) = (low.ceil(), high.floor()),
            Kind::Single => {
                let (near_low, near_high) = (low as f32, high as f32);
                low = f64::from(if f64::from(near_low) < low { near_low.next_up() } else { near_low });
                high = f64::from(if f64::from(near_high) > high { near_high.next_down() } else { near_high });
            }
        }
        let high = high.max(low);
        let one_magnitude = (low > 0.0 && high < low * MANY_MAGNITUDES) || (high < 0.0 && low > high * MANY_MAGNITUDES);
        let warp = if one_magnitude {
            Warp::Linear
        } else if low.abs().max(high.abs()) > WIDE && low < 1.0 && (low <= 0.0 || low < 1.0 / WIDE) {
            Warp::DoubleAsinh
        } else if low >= 1.0 / WIDE {
            Warp::Log
        } else {
            Warp::Linear
        };
        Scale { low, high, warp, kind: input.kind }
    }

    /// The scaled input, from 0 to 1.
    pub fn scaled(&self, value: f64) -> f64 {
        let (low, high) = (self.warped(self.low), self.warped(self.high));
        if high > low { (self.warped(value) - low) / (high - low) } else { 0.0 }
    }

    /// The value of the input's kind at a scaled position.
    pub fn value(&self, scaled: f64) -> f64 {
        if scaled <= 0.0 || scaled >= 1.0 {
            return if scaled <= 0.0 { self.low } else { self.high };
        }
        let (low, high) = (self.warped(self.low), self.warped(self.high));
        let warped = low + scaled * (high - low);
        self.rounded(match self.warp {
            Warp::Linear => warped,
            Warp::Log => warped.exp(),
            Warp::DoubleAsinh => warped.sinh().sinh(),
        })
    }

    /// An unwarped part of the range, which reaches some times a value's magnitude to either side of it.
    pub(crate) fn around(&self, value: f64, times: f64) -> Scale {
        let reach = match self.warp {
            Warp::Linear => return *self,
            Warp::Log => times * value,
            Warp::DoubleAsinh => times * value.abs().max(1.0),
        };
        let reach = reach.min(f64::MAX / 4.0);
        Scale { low: self.rounded(value - reach), high: self.rounded(value + reach), warp: Warp::Linear, ..*self }
    }

    /// The scaled distance from a position within which the input's value may stay the same.
    pub(crate) fn step(&self, scaled: f64) -> f64 {
        let value = self.value(scaled);
        let next = match self.kind {
            Kind::Double => value.next_up(),
            Kind::Single => f64::from((value as f32).next_up()),
            Kind::Integer => value + 1.0,
        };
        (self.scaled(next) - self.scaled(value)).min(1.0)
    }

    /// The nearest value that the input can take.
    pub(crate) fn rounded(&self, value: f64) -> f64 {
        let rounded = match self.kind {
            Kind::Double => value,
            Kind::Single => f64::from(value as f32),
            Kind::Integer => value.round(),
        };
        // Adding zero turns -0 into 0, so that one integer is one input.
        rounded.clamp(self.low, self.high) + 0.0
    }

    fn warped(&self, value: f64) -> f64 {
        match self.warp {
            Warp::Linear => value,
            Warp::Log => value.ln(),
            // The library's asinh overflows near the largest doubles.
            Warp::DoubleAsinh if value.abs() > 1e150 => (value.abs().ln() + 2f64.ln()).asinh().copysign(value),
            Warp::DoubleAsinh => value.asinh().asinh(),
        }
    }
}
