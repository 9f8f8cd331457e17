//! What is accepted, what is passed over, and where errors point.

use contract::{Source, parse_assertions};
use exec::{Executor, Outcome};
use ir::{Diagnostic, FaultKind, Position};
use rand::seq::IndexedRandom;
use rand::{Rng, SeedableRng};
use rand_xoshiro::Xoshiro256PlusPlus;
use seamline_harness::Refusal;
use subject::Subject;

use crate::support::*;

/// As the inside of a comment that opens line 10.
fn comment(text: &str) -> Source {
    Source { text: text.into(), position: Position { path: "/a.c".into(), line: 10, column: 4, text: None } }
}

fn build(text: &str) -> Result<Subject, Refusal> {
    first_of_with(&[("speed", DOUBLE), ("n", I8)], &comment(text))
}

fn error(text: &str) -> Diagnostic {
    match build(text) {
        Err(Refusal::Invalid(error)) => error,
        other => panic!("{text}: {:?}", other.map(|subject| subject.notes)),
    }
}

#[test]
fn errors_point_into_the_comment() {
    for (text, place, words) in [
        (" reqires n > 0;", "10:5", "did you mean `requires`?"),
        (" requires n > 0;\r\n  @ ensures sped < 1;", "11:13", "did you mean `speed`?"),
        (" requires 0 <= y <= 1;", "10:19", "the parameters are `speed`, `n`"),
        (" ensures \\reslt > 0;", "10:13", "did you mean `\\result`?"),
        (" ensures \\sqr(speed) > 0;", "10:13", "did you mean `\\sqrt`?"),
        (" requires \\result > 0;", "10:14", "belongs in `ensures`"),
        (" requires n = 1;", "10:16", "`==`"),
        (" requires n > 0 ensures n > 0;", "10:20", "expected `;`"),
        (" requires (n > 0;", "10:20", "expected `)`"),
        (" requires 0 < n > 3;", "10:20", "must run one way"),
        (" requires speed % 2 == 0;", "10:14", "\\fmod"),
        (" requires n > 09;", "10:18", "not a valid number"),
        (" requires n[0] > 0;", "10:14", "not a pointer"),
        (" requires \\forall intger k; k > 0;", "10:22", "did you mean `integer`?"),
        (" ensures \\forall real t; t > spee;", "10:33", "did you mean `speed`?"),
        (" approximates speed;", "10:23", "expected `within`"),
        (" continuous within -1;", "10:23", "cannot be negative"),
        (" allow overflw \"why\";", "10:11", "did you mean `overflow`?"),
        (" increasing sped;", "10:16", "did you mean `speed`?"),
        (" assumes n > 0;", "10:5", "`behavior`"),
        (" requires n > SQUARE(1, 2);", "10:18", "takes 1 argument"),
        (" requires n > PING;", "10:18", "not defined"),
        (" requires n > BOMB(BOMB(1));", "10:", "expand too far"),
    ] {
        let shown = error(text).to_string();
        assert!(shown.starts_with(&format!("/a.c:{place}")) && shown.contains(words), "{text}: {shown}");
    }
}

#[test]
fn each_way_of_writing_a_range_is_read() {
    for text in [
        " requires 1 <= n <= 5",
        "\r\n  @ requires low: 1 <= n; // why; and more\r\n  @ requires \"high\": n <= 5;\r\n  @",
        " requires 1 <= n &&\n  //@   n <= 5\n  //@ ensures \\true",
        " assigns \\nothing; requires n \\in (1..5);; terminates \\forall integer k; k > 0; decreases n;",
        " axiomatic A { logic integer g(integer k); axiom z: g(0) == 0; } check requires 1 <= n <= 5;",
        " predicate p{L}(int *a) = \\let b = a[0]; b > 0; requires 1 <= n <= 5; ghost int g = 0; g++;",
    ] {
        assert_eq!(ranges(&build(text).unwrap())[1], "n: 1..5", "{text}");
    }
    for no_contract in ["{", "}", "{ The group's name", "brief Does it.", "unused@", ""] {
        assert_eq!(build(no_contract).unwrap().notes, []);
    }
}

#[test]
fn what_is_not_checked_gets_a_note_and_no_finding() {
    for (text, words) in [
        ("assigns \\nothing;", "`assigns` is passed over"),
        ("behavior fast: assumes speed > 1; increasing speed;", "is inside a behavior"),
        ("ensures \\forall double t; 0 <= t <= 1 ==> t < 2;", "only 1025 values are tried"),
        ("ensures \\forall integer k; k > 0 ==> k < 0 * k;", "no upper bound"),
        ("ensures \\sum(0, n, \\lambda integer k; k) == -1;", "`\\sum`"),
        ("predicate odd(integer k) = k % 2 == 1; ensures odd(n);", "`odd`, whose declaration is passed over"),
        ("ensures !even(n);", "`even`, whose declaration is passed over"),
        ("behavior b: assumes \\exists double t; t > n; ensures \\false;", "left undecided"),
    ] {
        let subject = build(text).unwrap();
        assert!(subject.notes.iter().any(|note| note.message.contains(words)), "{text}: {:?}", subject.notes);
        assert_eq!(interpreter(&subject).run(&[0, 0]), Outcome::Returned, "{text}");
    }
    let refusal = build("requires \\forall double t; t > speed;").unwrap_err();
    assert!(matches!(&refusal, Refusal::Skipped(reason) if reason.contains("no lower bound")), "{refusal:?}");
}

#[test]
fn a_behavior_ends_where_the_behaviors_are_summed_up() {
    let subject = build("behavior b: assumes n > 0; ensures n > 0; complete behaviors; continuous;").unwrap();
    assert!(subject.continuity.required);
}

#[test]
fn allow_names_kinds() {
    let subject = build("allow division-by-zero \"checked; by the caller\"; allow nan, jump;").unwrap();
    assert_eq!(subject.allowed, [FaultKind::DivisionByZero, FaultKind::Nan, FaultKind::Jump]);
}

#[test]
fn an_assertion_lists_the_names_that_it_needs() {
    let text =
        "loop invariant i < n; assert \\forall integer k; 0 <= k < n ==> f(a[k].x) < (real_t) \\pi + n; sometime k";
    let assertions = parse_assertions(&comment(text)).unwrap();
    let names: Vec<String> = assertions.iter().map(|assertion| assertion.free_names().join(" ")).collect();
    assert_eq!(names, ["", "n a", "k"]);
    assert_eq!(assertions.iter().map(|assertion| assertion.note().is_some()).collect::<Vec<_>>(), [true, false, false]);
}

#[test]
fn size_is_bounded() {
    let lets: String = (0..60).map(|_| "\\let n = n * n; ").collect();
    let chains = (0..40).fold("n".to_owned(), |inner, _| format!("(0 < {inner} < 2)"));
    let quantifiers: String = (0..20).map(|_| "\\forall char i, j; \\exists char k; ").collect();
    let repeated =
        ["(", "!", "n + ", "n ? n : ", "n ==> ", "(int)", "\\abs(", "n[", "\\old("].map(|part| part.repeat(50_000));
    for start in repeated.into_iter().chain([lets, chains + " + ", quantifiers]) {
        assert!(error(&format!("ensures {start} n")).message.contains("too large"), "{}", &start[..20]);
    }
    let deepest = format!("ensures {}n{} > 0;", "\\abs(".repeat(110), ")".repeat(110));
    assert_eq!(interpreter(&build(&deepest).unwrap()).run(&[0, 0]), Outcome::Faulted);
    let long = vec!["n != 200"; 2000].join(" && ");
    assert!(build(&format!("requires {long};")).is_ok());
}

#[test]
fn garbage_is_refused_or_runs() {
    let operands = "n speed \\result 0 1 -1 2.5 1e999 0x7fffffffffffffffffffffffffffffff \\null \\true LIMIT k &n (&speed)[n] \
        *&n sizeof(int) 'c' (0..n) \\old(n) \\valid(&n+(0..n)) strlen(&n) \\separated(&n,&speed) (&n-&n)";
    let operators = "+ - * / % << >> & | ^ < <= == != && || ==> <==> ^^";
    let others = "( ) [ ] { } , ; : ? . -> .. ! ~ - (int) (float) (char*) (_Bool) \\abs( \\min( \\at( \\let = \\forall \\exists \
        integer real within when % requires ensures behavior assumes \" ' \\ é @ // /* \n SQUARE( \\in";
    let starts =
        ["requires", "ensures", "approximates", "continuous within", "ensures \\forall integer k; 0 <= k <", ""];
    let [operands, operators, others] = [operands, operators, others].map(|list| list.split(' ').collect::<Vec<_>>());
    let mut random = Xoshiro256PlusPlus::seed_from_u64(4);
    let mut built = 0;
    for _ in 0..30_000 {
        let mut words = vec![*starts.choose(&mut random).unwrap()];
        for k in 0..2 * random.random_range(0..5) + 1 {
            if random.random_ratio(1, 8) {
                words.push(others.choose(&mut random).unwrap());
            }
            words.push([&operands, &operators][k % 2].choose(&mut random).unwrap());
        }
        if let Ok(subject) = build(&words.join(" ")) {
            assert_ne!(interpreter(&subject).run(&[0, 1]), Outcome::Unsupported, "{words:?}");
            built += 1;
        }
    }
    assert!(built > 1000, "{built}");
}
