//! Seeded random C in which an analysis can know a lot: small ranges, linear steps, filters, and claims that are near
//! the truth. Unlike the programs that are compared with native code, these may do what C leaves undefined.

use rand::seq::IndexedRandom;
use rand::{Rng, SeedableRng};
use rand_xoshiro::Xoshiro256PlusPlus;

const ENTRIES: usize = 3;

// In a pattern, `$` and a letter stand for something random. See `Writer::expansion`.

const PRELUDE: &str = "#include <math.h>
#include <stdint.h>
#include <string.h>
struct pair { int first; int second; double level; };
static const int table[5] = {$k, $k, $k, $k, $k};
static int calls;
static int clamp(int v, int low, int high) { return v < low ? low : v > high ? high : v; }
static void swap(int *p, int *q) { int t = *p; *p = *q; *q = t; }
static int count(int step) { return calls += step; }
static int descend(int n, int sum) { return n <= $k ? sum : descend(n - $p, sum + $k) + $k; }
static int nested(int n) { return n > 9 ? n - $p : nested(nested(n + 4 + $p)); }
static void drain(int *p, int n) { if (n > 0) { *p -= 1; drain(p, n - $p); *p += $k; } }
static double smooth(struct pair *s, double x) { return s->level += $g * (x - s->level); }
static int32_t high_word(double x) { int64_t bits; memcpy(&bits, &x, 8); return bits >> 32; }
static double from_high(uint32_t word) { uint64_t bits = (uint64_t)word << 32; double x; memcpy(&x, &bits, 8); return x; }
";

const ENTRY: &str = "(int a, int b, $T c, double x, float y, int n, const int *in) {
int i = $k, j = a, k = 0, cells[4] = {$k, b}, *p = &j;
$T w = $k;
double u = $r, v = 0;
float f = y;
struct pair s = {$k, a, 0};
$S
$S
$S
$S
$S
int difference = $i - $i, total = $i + $i;
double gap = $f - $f;
return $I;
}
";

const REQUIRES: &[&str] = &["$k - 5 <= a <= 12", "0 <= a <= 20", "-3 <= a <= 3", "a >= -2", "-8 <= a <= b"];
const MORE_REQUIRES: &[&str] = &["-9 <= b <= 9", "0 <= b <= 30", "-5 <= b <= 15 && a + b <= 14", "b != 0"];
const REAL_REQUIRES: &[&str] =
    &["-1 <= x <= 1 && -4 <= y <= 4", "0 <= x <= 100 && 0.5 <= y <= 2", "-1e17 <= x <= 1e17 && -1 <= y <= 1", "x != 3"];
const ENSURES: &[&str] = &[
    "",
    "",
    "sometime \\result >= $k || b > $k;",
    "ensures \\result $< $k * 4;",
    "ensures \\result $< a + $k;",
    "sometime \\result $< $k;",
];

const VARIABLES: &[&str] = &["i", "i", "j", "j", "k", "k", "a", "b", "w", "*p", "s.first", "s.second", "cells[$d]"];
const ATOMS: &[&str] = &["$v", "$v", "$v", "$v", "a", "b", "c", "n", "$k"];
const PLAIN: &[&str] = &["i", "j", "k", "a", "b", "n"];
const REAL_VARIABLES: &[&str] = &["u", "u", "v", "v", "f", "x", "y", "s.level"];
const TYPES: &[&str] = &["int8_t", "uint8_t", "int16_t", "unsigned", "int64_t", "uint64_t"];
const RELATIONS: &[&str] = &["<", "<=", ">", ">=", "<=", ">=", "==", "!="];

#[rustfmt::skip]
const INTEGERS: &[&str] = &[
    "$i", "$k", "$i + $k", "$i + $k", "$i + $i", "$i - $i", "$i - $i", "$k * $i + $i", "$I + $I", "-($I)", "$i * $i",
    "($I) / $p", "($I) % $p", "($I) / ($i)", "($I) >> $d", "($I) & $k", "$i | $i", "$i ^ $k", "(unsigned)$i << $d",
    "1 << ($i & 31)", "($T)($I)", "(int)((unsigned)$i + $B)", "($i + $B)", "($C ? $I : $I)", "($C)", "(int)($F)",
    "clamp($I, -$p, $i)", "descend($i % 16, $i)", "nested($i % 16)", "count($k)", "table[$i]", "cells[$i & 3]",
    "(n > 0 ? in[n - 1] : $k)", "high_word($F) >> 20", "($i + ($i - $i) / 2)",
];

#[rustfmt::skip]
const REALS: &[&str] = &[
    "$f", "$r", "$f + $r", "$f + $f", "$f - $f", "$g * $f + $F", "$f * $f", "($F) / $r", "($F) / $f", "-($F)", "$i",
    "(float)($F)", "fabs($F)", "sqrt($F)", "floor($F)", "sin($F)", "exp($F)", "log($F)", "fmin($F, $F)", "fmax($f, $r)",
    "fmod($f, $r)", "pow($f, $k)", "($C ? $F : $F)", "($f + 1e16) - 1e16", "$f * 1e300", "smooth(&s, $f)",
    "from_high(high_word($f) + $k)",
];

#[rustfmt::skip]
const CONDITIONS: &[&str] = &[
    "$i $< $k", "$i $< $i", "$i $< $i + $k", "$i + $i $< $k", "$I $< $I", "(unsigned)$i $< $p", "$i % 2 == 0", "$i & $p",
    "$f $< $r", "$f $< $f", "$f - $f $< $r", "!($F $< $r)", "isnan($f)", "($C && $C)", "($C || $C)",
];

#[rustfmt::skip]
const CLAIMS: &[&str] = &[
    "$l $< $k * 3", "$l $< $l + $k", "$l - $l <= 9 + $k", "$l + $l >= $k - 9", "$l + $k * $l $< $l", "-20 <= $l <= 20",
    "u $< $r", "-9 <= v <= 9", "u - v <= 2 + $r", "$l > $k ==> $l $< $l",
];

#[rustfmt::skip]
const SIMPLE: &[&str] = &[
    "$v = $I;", "$v = $I;", "$v = $I;", "$v += $k;", "$v += $k;", "$v++;", "$v -= $i;", "$f = $F;", "$f = $F;", "$f += $r;",
    "$f += $g * ($f - $f);", "u += $g * (x - u);", "{ double t = $g * 1.7 * u - $g * v + $f; v = u; u = t; }",
    "w += (a - w) >> $d;", "cells[$i] = $I;", "cells[$i & 3] = $I;", "p = $C ? &$v : &$v;", "p = cells + $d;", "p += $C;",
    "swap(&$v, &$v);", "drain(&$v, $i % 8);", "if ($C) return $I;", "if ($f > $r) $f = $r;", "$v = in[$i];",
    "memset(cells, $d, 4 * ($i & 3));", "{ struct pair t = s; t.first = $I; s = t; }",
    "{\n//@ assert $A;\n}", "{\n//@ assert $A;\n}", "{\n//@ sometime $A;\n}",
];

#[rustfmt::skip]
const COMPOUND: &[&str] = &[
    "if ($C) {\n$S\n$S\n}",
    "if ($C) {\n$S\n} else {\n$S\n}",
    "for (i = 0; i < n; i++) {\n$S\n$S\n}",
    "for (int t = 0; t < $p * 5; t++) {\n$S\n$S\n}",
    "for (int t = 0; t < n; t++) {\nk += in[t];\n$S\n}",
    "for (j = $i; j > $k; j -= $p) {\n$S\nif ($C) continue;\n$S\n}",
    "while (k < $l + $k) {\nk += $p;\n$l += $k;\n$S\n}",
    "do {\n$S\nif ($C) break;\n$S\n} while (++i < $p * 3);",
    "for (int t = 0; t < 8 * n; t++) {\nf = $g * 1.6 * u - $g * v + ($C ? y : -y);\nv = u;\nu = f;\n$S\n}",
    "for (int t = 0; t < 8 * n; t++) {\nv += $g * (x - v);\nif ($C) v = $r;\nu = $g * u - v;\n}",
    "switch ($I) {\ncase 0: $S\ncase 1: $S\nbreak;\ncase -2: case 5: $S\nbreak;\ndefault: $S\n}",
];

pub fn numerical_program(seed: u64) -> String {
    let mut writer = Writer { rng: Xoshiro256PlusPlus::seed_from_u64(seed), text: String::new() };
    writer.write(PRELUDE, 0);
    for index in 0..ENTRIES {
        writer.write("/*@ requires 0 <= n <= 6; requires \\valid(in + (0 .. n - 1));\n", 0);
        writer.write("requires \\forall integer q; 0 <= q < n ==> -$p <= in[q] <= $p;\n", 0);
        for choices in [REQUIRES, MORE_REQUIRES, REAL_REQUIRES] {
            let clause = writer.pick(choices);
            writer.write(&format!("requires {clause}; "), 0);
        }
        let ensures = writer.pick(ENSURES);
        writer.write(&format!("{ensures} */\nint entry{index}{ENTRY}"), 0);
    }
    writer.text
}

struct Writer {
    rng: Xoshiro256PlusPlus,
    text: String,
}

impl Writer {
    fn write(&mut self, pattern: &str, depth: u32) {
        let mut parts = pattern.split('$');
        self.text.extend(parts.next());
        for part in parts {
            let (letter, rest) = part.split_at(1);
            let expansion = self.expansion(letter, depth);
            self.write(&expansion, depth + 1);
            self.text.push_str(rest);
        }
    }

    fn expansion(&mut self, letter: &str, depth: u32) -> String {
        // The first patterns of each list lead to no more of their kind.
        let deep = |patterns: &'static [&'static str]| if depth > 3 { &patterns[..4] } else { patterns };
        let patterns: &[&str] = match letter {
            "k" => return format!("({})", self.rng.random_range(-3..=6)),
            "p" => return self.rng.random_range(1..=4).to_string(),
            "d" => return self.rng.random_range(0..4).to_string(),
            "B" => &["2147483640", "(-2147483640)", "250"],
            "r" => &["0.0", "1.0", "0.1", "(-2.5)", "3.0f", "16.0", "(-0.3f)", "1e-3"],
            "g" => &["0.5", "0.25f", "0.7", "0.9f", "0.1", "1.0"],
            "T" => TYPES,
            "<" => RELATIONS,
            "v" => VARIABLES,
            "l" => PLAIN,
            "i" => ATOMS,
            "f" => REAL_VARIABLES,
            "A" => CLAIMS,
            "I" if self.rng.random() => &INTEGERS[..8],
            "I" => deep(INTEGERS),
            "F" => deep(REALS),
            "C" => deep(CONDITIONS),
            "S" if depth < 2 && self.rng.random_ratio(1, 2 + 2 * depth) => COMPOUND,
            "S" => SIMPLE,
            _ => unreachable!("`${letter}` stands for nothing"),
        };
        self.pick(patterns).to_owned()
    }

    fn pick(&mut self, patterns: &[&'static str]) -> &'static str {
        patterns.choose(&mut self.rng).expect("something to choose from")
    }
}
