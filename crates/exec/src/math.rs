//! `Op::Math`, computed by the host's C library, so that results are those of native code.
#![allow(unsafe_code)]

use std::ffi::{CStr, CString, c_void};
use std::sync::LazyLock;

use ir::{MathFn, Type};

const LIBRARY: &CStr = if cfg!(target_os = "macos") { c"libm.dylib" } else { c"libm.so.6" };

const BITS_PER_STEP: u64 = 4;

/// The `double` and the `float` version of each function. They are looked up rather than linked, because Rust's
/// runtime has its own `cbrt` and others, which the linker prefers and which round differently.
static ADDRESSES: LazyLock<Vec<[Option<usize>; 2]>> = LazyLock::new(|| {
    // SAFETY: the name ends in a zero, and the C library is safe to load. It is never closed.
    let library = unsafe { libc::dlopen(LIBRARY.as_ptr(), libc::RTLD_NOW) };
    let library = if library.is_null() { libc::RTLD_DEFAULT } else { library };
    let find = |function: MathFn, suffix: &str| {
        let is_frexp = matches!(function, MathFn::FrexpFraction | MathFn::FrexpExponent);
        let name = CString::new(format!("{}{suffix}", if is_frexp { "frexp" } else { function.name() })).ok()?;
        // SAFETY: the handle is open, and the name ends in a zero.
        let address = unsafe { libc::dlsym(library, name.as_ptr()) };
        (!address.is_null()).then(|| address.expose_provenance())
    };
    MathFn::ALL.iter().map(|&function| [find(function, ""), find(function, "f")]).collect()
});

fn address(function: MathFn, ty: Type) -> Option<usize> {
    ADDRESSES[function as usize][usize::from(ty == Type::F32)]
}

/// The address of a C function whose parameters and result are just those of the operation, if there is one.
pub fn direct_address(function: MathFn, ty: Type) -> Option<usize> {
    use MathFn::*;
    let is_indirect = takes_steps(function) || matches!(function, Powi | FrexpFraction | FrexpExponent);
    if is_indirect { None } else { address(function, ty) }
}

/// What a call costs: the Bessel functions loop as often as their order says, and a remainder once for each bit of the
/// quotient.
pub fn steps(function: MathFn, operands: &[(Type, u128)]) -> u64 {
    let exponent = |(ty, bits): (Type, u128)| ty.float(bits).abs().to_bits() >> 52;
    match function {
        MathFn::Jn | MathFn::Yn => (operands[1].1 as i32).unsigned_abs().into(),
        MathFn::Fmod | MathFn::Remainder => exponent(operands[0]).saturating_sub(exponent(operands[1])) / BITS_PER_STEP,
        _ => 0,
    }
}

pub fn takes_steps(function: MathFn) -> bool {
    matches!(function, MathFn::Jn | MathFn::Yn | MathFn::Fmod | MathFn::Remainder)
}

macro_rules! in_precision {
    ($name:ident, $float:ty) => {
        fn $name(function: MathFn, operands: &[(Type, u128)]) -> Option<u128> {
            use std::mem::transmute;
            type F = $float;
            type Code = *const c_void;
            let x = |k: usize| F::from_bits(operands[k].1 as _);
            let n = || operands[1].1 as i32;
            if function == MathFn::Powi {
                // In the order of the compilers' runtime, since the order decides the rounding.
                let (mut power, mut square, mut rest): (F, F, u32) = (1.0, x(0), n().unsigned_abs());
                while rest != 0 {
                    power = if rest % 2 == 1 { power * square } else { power };
                    (square, rest) = (square * square, rest / 2);
                }
                return Some((if n() < 0 { 1.0 / power } else { power }).to_bits().into());
            }
            let code: Code = std::ptr::with_exposed_provenance(address(function, operands[0].0)?);
            // SAFETY: each function is called with the prototype that C gives it, and is defined for all arguments.
            let result = unsafe {
                match (function, function.arity()) {
                    (MathFn::Ilogb, _) => {
                        return Some((transmute::<Code, extern "C" fn(F) -> i32>(code)(x(0)) as u32).into());
                    }
                    (MathFn::FrexpFraction | MathFn::FrexpExponent, _) => {
                        let mut exponent = 0;
                        let fraction = transmute::<Code, extern "C" fn(F, &mut i32) -> F>(code)(x(0), &mut exponent);
                        if function == MathFn::FrexpExponent {
                            return Some((exponent as u32).into());
                        }
                        fraction
                    }
                    (MathFn::Ldexp, _) => transmute::<Code, extern "C" fn(F, i32) -> F>(code)(x(0), n()),
                    (MathFn::Jn | MathFn::Yn, _) => transmute::<Code, extern "C" fn(i32, F) -> F>(code)(n(), x(0)),
                    (_, 1) => transmute::<Code, extern "C" fn(F) -> F>(code)(x(0)),
                    (_, 2) => transmute::<Code, extern "C" fn(F, F) -> F>(code)(x(0), x(1)),
                    (_, _) => transmute::<Code, extern "C" fn(F, F, F) -> F>(code)(x(0), x(1), x(2)),
                }
            };
            Some(result.to_bits().into())
        }
    };
}

in_precision!(in_single, f32);
in_precision!(in_double, f64);

/// The bits of the result, or `None` if the host's library lacks the function.
pub fn evaluate_math(function: MathFn, operands: &[(Type, u128)]) -> Option<u128> {
    if operands[0].0 == Type::F32 { in_single(function, operands) } else { in_double(function, operands) }
}
