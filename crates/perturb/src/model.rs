//! The perturbation models, by their names.

use std::fmt;
use std::str::FromStr;

use resume::Change;
use subject::Wanted;

/// What is done to a value, and to which values.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum Model {
    #[default]
    PlusOne,
    MinusOne,
    Zero,
    Negate,
    BitFlip(u32),
    FloatBitFlip(u32),
    Ulp,
    /// By this share of the value.
    Nudge(f64),
}

const USUAL_NUDGE: f64 = 1e-6;

impl Model {
    pub fn change(self) -> Change {
        match self {
            Model::PlusOne => Change::Add(1),
            Model::MinusOne => Change::Add(-1),
            Model::Zero => Change::Zero,
            Model::Negate => Change::Negate,
            Model::BitFlip(bit) | Model::FloatBitFlip(bit) => Change::FlipBit(bit),
            Model::Ulp => Change::Ulp,
            Model::Nudge(share) => Change::Scale(1.0 + share),
        }
    }

    pub fn wanted(self) -> Wanted {
        match self {
            Model::PlusOne | Model::MinusOne | Model::Zero | Model::BitFlip(_) => Wanted::Integers,
            Model::Negate => Wanted::Booleans,
            Model::FloatBitFlip(_) | Model::Ulp | Model::Nudge(_) => Wanted::Floats,
        }
    }
}

impl FromStr for Model {
    type Err = String;

    fn from_str(text: &str) -> Result<Model, String> {
        let text = text.to_ascii_lowercase();
        let (name, amount) = text.split_once(':').map_or((&*text, None), |(name, amount)| (name, Some(amount)));
        let bit = |width: u32| {
            let bit = amount.map_or(Some(0), |amount| amount.parse().ok()).filter(|&bit| bit < width);
            bit.ok_or(format!("give a bit from 0 to {}, as in {name}:7", width - 1))
        };
        match (name, amount) {
            ("plus-one" | "pone", None) => Ok(Model::PlusOne),
            ("minus-one" | "mone", None) => Ok(Model::MinusOne),
            ("zero" | "pzero", None) => Ok(Model::Zero),
            ("negate" | "pbool", None) => Ok(Model::Negate),
            ("bit-flip", _) => bit(128).map(Model::BitFlip),
            ("float-bit-flip", _) => bit(64).map(Model::FloatBitFlip),
            ("ulp", None) => Ok(Model::Ulp),
            ("nudge", _) => (amount.map_or(Some(USUAL_NUDGE), |amount| amount.parse().ok()))
                .filter(|share| share.is_finite() && 1.0 + share != 1.0)
                .map(Model::Nudge)
                .ok_or("give a share of the value that is large enough to change it, as in nudge:1e-3".to_owned()),
            _ => {
                Err("the models are plus-one, minus-one, zero, negate, bit-flip[:BIT], float-bit-flip[:BIT], ulp and \
                      nudge[:SHARE]"
                    .to_owned())
            }
        }
    }
}

impl fmt::Display for Model {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Model::PlusOne => f.write_str("plus-one"),
            Model::MinusOne => f.write_str("minus-one"),
            Model::Zero => f.write_str("zero"),
            Model::Negate => f.write_str("negate"),
            Model::BitFlip(bit) => write!(f, "bit-flip:{bit}"),
            Model::FloatBitFlip(bit) => write!(f, "float-bit-flip:{bit}"),
            Model::Ulp => f.write_str("ulp"),
            Model::Nudge(share) => write!(f, "nudge:{share:e}"),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn names_read_back() {
        let names = ["PONE", "mone", "PZero", "PBOOL", "bit-flip", "float-bit-flip:63", "ULP", "nudge:-0.01"];
        let models = names.map(|name| name.parse::<Model>().unwrap());
        assert_eq!(models[..4], [Model::PlusOne, Model::MinusOne, Model::Zero, Model::Negate]);
        assert!(models.iter().all(|model| model.to_string().parse() == Ok(*model)));
        let wrong = ["", "zero:1", "bit-flip:-1", "float-bit-flip:64", "nudge:0", "nudge:nan", "nudge:1e-30"];
        assert!(wrong.iter().all(|name| name.parse::<Model>().is_err()));
    }
}
