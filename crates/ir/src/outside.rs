//! Where a program meets what it does not hold: other code, devices and interrupts.

use crate::{Func, Global, TypeId};

#[derive(Clone, Debug, Default)]
pub struct Outside {
    pub functions: Vec<External>,
    pub reads: Vec<OutsideRead>,
    /// Those that no file defines. They hold zeros, and have a variable if their type is known.
    pub globals: Vec<Global>,
    /// Where the code takes for granted that printing succeeds, or that volatile memory holds what was last written.
    pub presumed: Vec<crate::Loc>,
}

/// A function that has a prototype and no body, and whose results may be made up.
#[derive(Clone, Debug)]
pub struct External {
    pub function: Func,
    pub never_returns: bool,
    pub is_variadic: bool,
    /// The least and the greatest integer that it gives, where a standard says so.
    pub range: Option<(i128, i128)>,
}

/// A place in the code that reads memory which the program alone does not determine.
#[derive(Clone, Debug)]
pub struct OutsideRead {
    /// Takes the address and gives the value. It has the name of what is read, and the position of the read.
    pub function: Func,
    pub ty: TypeId,
    pub place: ReadPlace,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum ReadPlace {
    /// A volatile read at a fixed address.
    Register,
    /// A plain read at this fixed address, such as that of a factory calibration.
    Constant(u64),
    /// A volatile read of a global.
    Global(Global),
    /// A volatile read through a pointer. It has the name of the field, if that is named as registers are.
    Pointer(Option<String>),
}

/// Every object lies above this address, and every device below.
pub const DEVICE_ADDRESSES_END: u128 = 1 << 48;

impl crate::Builder {
    /// Whether a pointer is a plain number that a device may answer to: it is near neither an object nor null.
    pub fn is_device_address(&mut self, address: crate::Value, target: crate::Target) -> crate::Value {
        use crate::{BinaryOp, Op, Order, Type};
        // Small microcontrollers have their ports at the very start of memory.
        let first = if target.pointer_bytes == 2 { 0x20 } else { 0x1000 };
        let [first, end] = [first, DEVICE_ADDRESSES_END].map(|bits| self.value(Op::Const(bits), Type::Ptr));
        let above = self.compare(Order::Unsigned.ge(), address, first);
        let below = self.compare(Order::Unsigned.lt(), address, end);
        self.binary(BinaryOp::And, above, below)
    }
}
