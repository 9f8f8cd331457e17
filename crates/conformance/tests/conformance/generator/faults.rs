//! Statements that are undefined for some values.

use super::Generator;
use super::types::Number;

/// `a` and `b` have a signed type `T`, `x` is a float, and `k` is from 0 to 7. Each result goes to a variable of its own
/// type, or gcc might narrow the operation and drop its check.
const FAULTS: [&str; 32] = [
    "T r = a + b; mix(r);",
    "T r = a - b; mix(r);",
    "T r = a * b; mix(r);",
    "a = k < 3 ? LOWEST : a; T r = -a; mix(r);",
    "a = k < 3 ? LOWEST : a; a--; mix(a);",
    "b = k; T r = a / b; mix(r);",
    "uint64_t r = (uint64_t)a % k; mix(r);",
    "a = k < 4 ? LOWEST : a; b = -1; T r = k & 1 ? a / b : a % b; mix(r);",
    "b = k * 10 - 1; T r = a >> b; mix(r);",
    "uint32_t r = (uint32_t)a << k * 8; mix(r);",
    "T r = a << k; mix(r);",
    "T r = x; mix(r);",
    "uint8_t r = x; mix(r);",
    "int16_t r = (float)x; mix(r);",
    "uint64_t r = x; mix(r);",
    "int32_t local[5] = {1}; local[k] = 2; mix(local[0]);",
    "mix(table[k - 1]);",
    "int16_t *p = table; mix(p[k]);",
    "double local[6] = {x}, *p = local; mix_real(p[k - 1]);",
    "struct { int8_t items[4]; int32_t after; } s = {{0}, 9}; mix(s.items[k]);",
    "int16_t *p = calloc(5, 2); p[k] = 1; mix(p[0]); free(p);",
    "int8_t sized[k + 1], *p = sized; p[3] = 1; mix(p[3]);",
    "char text[6]; strcpy(text, &\"ninefold!\"[k]); mix(text[0]);",
    "char bytes[5]; memset(bytes, 1, k + 1); mix(bytes[0]);",
    "int *p = calloc(1, 4); if (k < 3) free(p); mix(*p);",
    "int *p = calloc(1, 4); if (k < 3) free(p); free(p);",
    "int *p = calloc(2, 4); free(p + (k < 3));",
    "int kept = 1, *p = &kept; if (k < 3) leak(&p, k); mix(*p);",
    "int kept = 1, *p = k < 3 ? 0 : &kept; mix(*p);",
    "char bytes[16] = \"overlapping\"; size_t n = 4; memcpy(bytes + k + 1, bytes, n); mix(bytes[5]);",
    "char own[2] = \"a\", *p = k < 3 ? \"b\" : own; *p = 'c'; mix(*p);",
    "int (*f)(int) = k < 3 ? 0 : sign; mix(f(k));",
];

impl Generator {
    pub(super) fn plant_fault(&mut self) {
        let bits = self.pick(&[32, 64]);
        let (ty, fault) = (Number::Int { bits, signed: true }, self.pick(&FAULTS));
        let [a, b] = [(); 2].map(|()| self.expression(ty, 1));
        let (x, salt) = (self.expression(Number::F64, 1), self.expression(Number::U64, 1));
        self.observe(self.variables.len() - 3);
        self.line(format!("{{ typedef {ty} T; T LOWEST = INT{bits}_MIN, a = {a}, b = {b}; double x = {x};"));
        self.line(format!("mix({salt}); int k = hash >> 61;\nHERE; {fault} }}"));
    }
}
