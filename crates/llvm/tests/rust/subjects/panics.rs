// Each function is followed by arguments, and by how a call with them ends.
pub fn add(a: i64, b: i64) -> i64 { a + i64::MAX }
// add 1 0 => 2 overflow: addition overflows
pub fn subtract(a: i64, b: i64) -> i64 { (a as u8 - b as u8).into() }
// subtract 1 2 => 4 overflow: subtraction overflows
pub fn power(a: i64, b: i64) -> i64 { a.pow(b as u32) }
// power 3 70 => 6 overflow: multiplication overflows
pub fn absolute(a: i64, b: i64) -> i64 { (a as i8).abs().into() }
// absolute 128 0 => 8 overflow: negation overflows
pub fn quotient(a: i64, b: i64) -> i64 { (a as i8 / b as i8).into() }
// quotient 128 255 => 10 overflow: division overflows
pub fn sum(a: i64, b: i64) -> i64 { [a, b, i64::MAX].iter().sum() }
// sum 1 1 => 12 overflow: addition overflows
pub fn by_reference(a: i64, b: i64) -> i64 { &a * &(b << 62) }
// by_reference 4 1 => 14 overflow: multiplication overflows
pub fn divide(a: i64, b: i64) -> i64 { a / b }
// divide 1 0 => 16 division-by-zero: division by zero
pub fn euclid(a: i64, b: i64) -> i64 { a.rem_euclid(b) }
// euclid 1 0 => 18 division-by-zero: division by zero
pub fn shift(a: i64, b: i64) -> i64 { a << b }
// shift 1 64 => 20 shift: shift amount is negative, or not less than the width
pub fn index(a: i64, b: i64) -> i64 { [1, 2, 3][a as usize] }
// index 3 0 => 22 bounds: index is out of bounds
pub fn vector(a: i64, b: i64) -> i64 { vec![1, 2, 3][a as usize] }
// vector 3 0 => 24 bounds: index is out of bounds
pub fn range(a: i64, b: i64) -> i64 { [1, 2, 3][a as usize..b as usize].len() as i64 }
// range 2 1 => 26 bounds: range is out of bounds, or ends before it starts
pub fn copy(a: i64, b: i64) -> i64 { [0; 2].copy_from_slice(&[1, 2, 3][..a as usize]); 0 }
// copy 3 0 => 28 bounds: the slices to copy between differ in length
pub fn remove(a: i64, b: i64) -> i64 { vec![1].remove(a as usize) }
// remove 1 0 => 30 bounds: index is out of bounds
pub fn insert(a: i64, b: i64) -> i64 { vec![1].insert(a as usize, 2); 0 }
// insert 2 0 => 32 bounds: index is out of bounds
pub fn split(a: i64, b: i64) -> i64 { [1, 2].split_at(a as usize).0.len() as i64 }
// split 3 0 => 34 bounds: the code panics: mid > len
pub fn queue(a: i64, b: i64) -> i64 { std::collections::VecDeque::from([1])[a as usize] }
// queue 3 0 => 36 bounds: the code panics: Out of bounds access
pub fn asserted(a: i64, b: i64) -> i64 { assert!(a > 0 && b > 0); a }
// asserted 1 0 => 38 contract: assertion `a > 0 && b > 0` fails
pub fn worded(a: i64, b: i64) -> i64 { let _ = "é"; assert!(a.max(b) > 0, "too small"); a }
// worded 0 0 => 40 contract: assertion `a.max(b) > 0` fails: too small
pub fn formatted(a: i64, b: i64) -> i64 { debug_assert!(a > 0, "a is {a:5}, b is {}", b + 1); a }
// formatted 0 0 => 42 contract: assertion `a > 0` fails: a is {}, b is {}
pub fn equal(a: i64, b: i64) -> i64 { assert_eq!(a + 1, b); a }
// equal 0 0 => 44 contract: assertion `a + 1 == b` fails
pub fn unwrapped(a: i64, b: i64) -> i64 { a.checked_div(b).unwrap() }
// unwrapped 0 0 => 46 panic: `unwrap` is called on `None`
pub fn expected(a: i64, b: i64) -> i64 { a.checked_div(b).expect("no overflow") }
// expected 0 0 => 48 panic: the code panics: no overflow
pub fn result(a: i64, b: i64) -> i64 { u8::try_from(a).expect("one") as i64 + u8::try_from(b).expect("two") as i64 }
// result 0 256 => 50 panic: the code panics: two
pub fn explicit(a: i64, b: i64) -> i64 { if a == 4 { panic!("index {a}") } a }
// explicit 4 0 => 52 panic: the code panics: index {}
pub fn impossible(a: i64, b: i64) -> i64 { match a { 0 => 1, 1 => 5, _ => unreachable!() } }
// impossible 4 0 => 54 panic: the code panics: internal error: entered unreachable code
pub fn clamped(a: i64, b: i64) -> i64 { (a as f64).clamp(1.0, b as f64) as i64 }
// clamped 0 0 => 56 panic: the code panics: min > max, or either was NaN. min = {}, max = {}
pub fn chunked(a: i64, b: i64) -> i64 { [1].chunks(a as usize).count() as i64 }
// chunked 0 0 => 58 panic: the code panics: chunk size must be non-zero
pub fn cause(a: i64, b: i64) -> i64 { if a == 0 { divide(a, b); unreachable!() } a }
// cause 0 0 => 16 division-by-zero: division by zero
pub fn huge(a: usize, _: i64) -> usize { vec![0u8; a].len() }
// huge 4611686018427387904 0 => it needs
pub fn text(a: i64, _: i64) -> usize { format!("a {a}").len() }
// text 1 0 => it formats text
pub fn unknown(a: i64, _: i64) -> i64 { unsafe { std::arch::asm!("nop") }; a }
// unknown 1 0 => it uses inline assembly
pub fn error(a: i64, b: i64) -> usize { (if a > 0 { Err(format!("bad {a}")) } else { Ok(format!("{b}")) }).unwrap_err().len() }
// error 0 0 => it formats text
