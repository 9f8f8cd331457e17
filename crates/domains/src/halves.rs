//! Floats as a sign and an absolute value, in which most operations are monotone.

use ir::Type;

use crate::patterns::Range;
use crate::{Interval, Value};

/// The floats of one sign bit, NaNs aside, by their least and greatest absolute value.
#[derive(Clone, Copy)]
pub(crate) struct Half {
    pub is_negative: bool,
    pub least: f64,
    pub greatest: f64,
}

impl Half {
    pub fn sizes(self) -> Interval {
        Interval::new(self.least, self.greatest)
    }

    /// The ends are rounded to nearest.
    pub fn patterns(self, ty: Type) -> Range {
        let sign = u128::from(self.is_negative) << (ty.bits() - 1);
        (sign | ty.float_bits(self.least.abs()), sign | ty.float_bits(self.greatest.abs()))
    }
}

pub(crate) fn halves(x: &Value) -> impl Iterator<Item = Half> + Clone + use<> {
    let ([positive, _, negative, _], ty) = (x.zones(), x.ty());
    let half = |zone: Range, is_negative: bool| {
        let (low, high) = x.domain().hull_within(zone)?;
        Some(Half { is_negative, least: ty.float(low).abs(), greatest: ty.float(high).abs() })
    };
    [half(positive, false), half(negative, true)].into_iter().flatten()
}
