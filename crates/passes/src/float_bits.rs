//! Finds integers that hold just the leading bits of a float's fraction, and so change in a few wide steps along it.

use ir::{BinaryOp, Cfg, Conversion, Function, Op, SecondaryMap, Type, Value};

/// With more bits the steps are too many to visit, and are the split of a high word from a low, which libraries undo.
const MOST_FRACTION_BITS: i32 = 12;

#[derive(Clone, Copy)]
struct Bits {
    /// Where the fraction's top lies in the value: its bits are the ones below this.
    top: i32,
    /// The lowest bit of the value that may still come from the float.
    lowest: i32,
}

pub fn coarse_fractions(function: &Function) -> SecondaryMap<Value, bool> {
    let mut bits: SecondaryMap<Value, Option<Bits>> = SecondaryMap::new();
    let mut constants: SecondaryMap<Value, Option<u128>> = SecondaryMap::new();
    let mut coarse = SecondaryMap::new();
    let cfg = Cfg::new(function);
    for inst in cfg.reverse_postorder().iter().flat_map(|&block| &function.blocks[block].insts) {
        let [result] = inst.results[..] else { continue };
        bits[result] = match inst.op {
            Op::Const(constant) => {
                constants[result] = Some(constant);
                None
            }
            Op::Convert(Conversion::Bitcast, a) if function.values[a].is_float() => {
                Some(Bits { top: if function.values[a] == Type::F32 { 23 } else { 52 }, lowest: 0 })
            }
            Op::Convert(Conversion::Truncate | Conversion::ZeroExtend | Conversion::SignExtend, a) => bits[a],
            Op::Binary(op, a, b) => match (bits[a].zip(constants[b]), bits[b].zip(constants[a])) {
                (Some((from, constant)), _) => from.after(op, constant),
                (_, Some((from, constant))) if !matches!(op, BinaryOp::Shl | BinaryOp::LShr | BinaryOp::AShr) => {
                    from.after(op, constant)
                }
                _ => None,
            },
            _ => None,
        };
        coarse[result] = bits[result].is_some_and(|bits| (1..=MOST_FRACTION_BITS).contains(&(bits.top - bits.lowest)));
    }
    coarse
}

impl Bits {
    fn after(self, op: BinaryOp, constant: u128) -> Option<Bits> {
        let shifted = |by: i32| Bits { top: self.top + by, lowest: (self.lowest + by).max(0) };
        match op {
            BinaryOp::LShr | BinaryOp::AShr => Some(shifted(-(constant.min(128) as i32))),
            BinaryOp::Shl => Some(shifted(constant.min(128) as i32)),
            BinaryOp::And => Some(Bits { lowest: self.lowest.max(constant.trailing_zeros() as i32), ..self }),
            BinaryOp::Add | BinaryOp::Sub | BinaryOp::Or | BinaryOp::Xor => Some(self),
            _ => None,
        }
    }
}
