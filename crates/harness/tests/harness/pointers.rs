//! Pointers that the code leaves alone, or only writes through.

use exec::Outcome;
use seamline_harness::Refusal;
use serde_json::json;

use crate::support::*;

const DRIVER: &str = r#"
#include <assert.h>
#include <string.h>
struct device { void (*notify)(int); void *context; int gain; };
struct packet { int length; short kind; unsigned char payload[]; };
struct hidden;
struct pair { double a, b; };
static int twice(int x) { return 2 * x; }
static int (*steps[])(int) = {twice, twice};
static void *saved;
static int pass(void *context, int x) { (void) context; return x; }
static double peek(const double *p) { return *p; }

int handler(void *context, void (*done)(int), struct hidden *h, int x) { saved = context; return pass(context, x); }
int guarded(void *context) { assert(context); return 0; }
int lookup(void *table, int n) { return *((int **) table)[n - 1]; }
int optional(void (*done)(int)) { if (done) done(1); return 0; }
int scale(const struct device *d, int k) { return steps[k & 1](d->gain); }
void ring(const struct device *d) { d->notify(1); }
int kind(const struct packet *p) { return p->kind + p->length; }
int first(const struct packet *p) { return p->payload[0]; }
int any(const struct packet *p, int k) { return p->payload[k]; }

int root(double x, double *out) { if (x < 0) return -1; *out = x; return 0; }
void clear(struct pair *p) { memset(p, 0, sizeof *p); }
void ramp(float *y, int n) { for (int k = 0; k < n; k++) y[k] = k; }
void add(double *sum, double x) { *sum += x; }
void relay(double *p) { *p = peek(p); }
void swap(struct pair *to, struct pair *from) { *to = *from; }

int haunted(int x) {
    //@ ghost int seen = x;
    //@ assert x > 0;
    return x;
}
"#;

#[test]
fn what_is_never_used_is_null() {
    let c = Code::c(DRIVER);
    assert_eq!(c.outputs("handler", "", json!({"x": 3}))["result"], 3);
    assert_eq!(c.outputs("scale", "", json!({"d": {"gain": 4}, "k": 1}))["result"], 8);
    assert_eq!(c.outputs("kind", "", json!({"p": {"length": 4, "kind": 1}}))["result"], 5);
    for (name, spec, words) in [
        ("guarded", "", "`void *`, `context`"),
        ("handler", "requires context != \\null;", "`void *`, `context`"),
        ("lookup", "", "`void *`, `table`"),
        ("optional", "", "function pointer, `done`"),
        ("ring", "", "function pointer, `d->notify`"),
        ("first", "", "`p->payload`, an array whose length"),
        ("any", "", "`p->payload`, an array whose length"),
        ("kind", "requires p->payload[0] == 1;", "`p->payload`, an array whose length"),
    ] {
        let refusal = c.try_subject(name, spec).unwrap_err();
        assert!(matches!(&refusal, Refusal::Skipped(reason) if reason.contains(words)), "{name}: {refusal:?}");
    }
}

#[test]
fn what_is_only_written_is_fixed_at_zero() {
    let c = Code::c(DRIVER);
    for (name, spec, count) in [
        ("root", "", 1),
        ("root", "requires \\valid(out);", 1),
        ("root", "requires *out > 1;", 0),
        ("root", "ensures x < 0 ==> *out == \\old(*out);", 0),
        ("root", "requires peek(out) > 1;", 0),
        ("clear", "", 2),
        ("ramp", "", 32),
        ("add", "", 0),
        ("relay", "", 0),
        ("swap", "", 2),
    ] {
        let subject = c.subject(name, spec);
        let fixed = subject.cells.iter().filter(|cell| cell.low == cell.high).count();
        assert_eq!((subject.output_only.len(), fixed), (count, count), "{name}: {spec}");
    }
    let subject = c.subject("root", "");
    let ((cell, word), mut cells) = (subject.output_only[0], [(-1f64).to_bits(), 0]);
    cells[cell] = 77;
    assert_eq!(run(&subject, &mut interpreter(&subject), &cells).words[word], 77);
}

#[test]
fn a_wide_tree_of_pointers_is_cut_with_guesses() {
    let level =
        |k: usize| format!("struct s{k} {{ int v; struct s{} *a, *b, *c, *d, *e, *f, *g, *h, *i, *j; }};\n", k + 1);
    let structs: String = (0..4).rev().map(level).collect();
    let c = Code::c(&format!("struct s4 {{ int v; }};\n{structs}int deep(struct s0 *p) {{ return p->a->b->c->v; }}"));
    let subject = c.subject("deep", "");
    assert!(subject.cells.len() < 200, "{}", subject.cells.len());
    let stop = run(&subject, &mut interpreter(&subject), &vec![0; subject.cells.len()]).stop;
    assert!(subject.guesses.iter().any(|guess| Some(guess.allocation) == stop.allocation), "{stop:?}");
    let subject = c.subject("deep", "requires \\valid(p->a->b->c);");
    assert_eq!(run(&subject, &mut interpreter(&subject), &vec![0; subject.cells.len()]).outcome, Outcome::Returned);
}

#[test]
fn what_a_finding_may_rest_on_is_named() {
    let c = Code::c(
        "static int period = 1, ticks, last;
        enum channel { LEFT, RIGHT, CHANNEL_COUNT };
        enum level { LOW = 1, LEVEL_MAX = 9 };
        struct link { struct link *next; };
        int rate(void) { static int calls; last = ++calls; return ticks++ / period; }
        int pick(enum channel a, enum channel b, enum level c) { return a + b + c; }
        int ring(struct link *head) { return head->next == head; }",
    );
    let mut initial = c.subject("rate", "").initial_globals;
    initial.sort();
    assert_eq!(initial, ["period", "ticks"]);
    assert_eq!(c.subject("rate", "requires period > 0;").initial_globals, ["ticks"]);
    assert_eq!(c.subject("ring", "").invented_nulls, ["head->next->next"]);
    assert!(c.subject("ring", "requires head->next == \\null;").invented_nulls.is_empty());
    let pick = c.subject("pick", "");
    assert_eq!((&pick.cells[0].choices, &pick.cells[2].choices, pick.notes.len()), (&vec![0, 1], &vec![1, 9], 1));
}

#[test]
fn an_assertion_after_ghost_code_is_checked() {
    let c = Code::c(DRIVER);
    assert_eq!(c.run("haunted", "", json!({"x": 1})).outcome, Outcome::Returned);
    assert_eq!(c.run("haunted", "", json!({"x": 0})).stop.kind, Some(ir::FaultKind::Contract));
}
