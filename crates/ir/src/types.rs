//! The types of SSA values. Aggregates and vectors are split into these before they reach the IR.

/// A value is carried as its bits in a `u128`, zero-extended.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Type {
    /// 1 to 128 bits, with no sign of its own.
    Int(u8),
    F32,
    F64,
    /// An object and an offset into it, 64 bits wide on every target. Null is 0.
    Ptr,
}

impl Type {
    pub const BOOL: Type = Type::Int(1);
    pub const I8: Type = Type::Int(8);
    pub const I16: Type = Type::Int(16);
    pub const I32: Type = Type::Int(32);
    pub const I64: Type = Type::Int(64);
    pub const I128: Type = Type::Int(128);

    pub fn bits(self) -> u32 {
        match self {
            Type::Int(bits) => bits.into(),
            Type::F32 => 32,
            Type::F64 | Type::Ptr => 64,
        }
    }

    pub fn is_float(self) -> bool {
        matches!(self, Type::F32 | Type::F64)
    }

    pub fn is_int(self) -> bool {
        matches!(self, Type::Int(_))
    }

    /// All of this type's bits, set.
    pub fn mask(self) -> u128 {
        u128::MAX >> (128 - self.bits())
    }

    /// Reads an integer's bits as two's complement.
    pub fn signed(self, bits: u128) -> i128 {
        let spare = 128 - self.bits();
        ((bits << spare) as i128) >> spare
    }

    /// Reads a float's bits.
    pub fn float(self, bits: u128) -> f64 {
        if self == Type::F32 { f32::from_bits(bits as u32).into() } else { f64::from_bits(bits as u64) }
    }

    /// The bits of the float of this type that is nearest to `value`.
    pub fn float_bits(self, value: f64) -> u128 {
        if self == Type::F32 { (value as f32).to_bits().into() } else { value.to_bits().into() }
    }
}

/// What the IR needs to know of the machine that the code was compiled for. It is always little-endian.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Target {
    /// How much memory a stored pointer takes: 2, 4 or 8.
    pub pointer_bytes: u8,
}

impl Default for Target {
    fn default() -> Self {
        Target { pointer_bytes: 8 }
    }
}

impl Target {
    /// How much memory a load or store of this type touches.
    pub fn size_of(self, ty: Type) -> u64 {
        if ty == Type::Ptr { self.pointer_bytes.into() } else { ty.bits().div_ceil(8).into() }
    }
}
