use std::path::Path;

use rand::SeedableRng;
use subject::Scalar;

use super::*;

fn span(scalar: Scalar, low: f64, high: f64) -> Span {
    let whole = Span::whole(scalar);
    Span { low: whole.nearest(low), high: whole.nearest(high), scalar }
}

fn frequency(mut event: impl FnMut(&mut Rng) -> bool) -> f64 {
    let mut rng = Rng::seed_from_u64(1);
    (0..20_000).filter(|_| event(&mut rng)).count() as f64 / 20_000.0
}

/// The open part is a fifth of the range, in cells of unequal width. All failures are in the narrow one.
#[test]
fn the_bound_is_wrong_as_often_as_its_confidence_allows() {
    let range = Region(vec![span(Scalar::F64, 0.0, 10.0)]);
    let open = [span(Scalar::F64, 1.0, 2.9), span(Scalar::F64, 7.0, 7.1)];
    let choice = Weighted::new(open.iter().map(|&span| Region(vec![span]).share_of(&range)).collect());
    let bound = choice.total() * failure_bound(50, 0.9);
    let failing = 7.0..7.0 + 10.0 * bound * 1.001;
    let understated = frequency(|rng| {
        (0..50).all(|_| {
            let span = &open[choice.draw(rng)];
            !failing.contains(&span.value(uniform(span, rng)))
        })
    });
    assert!((0.09..0.107).contains(&understated), "{understated}");
}

#[test]
fn floats_are_uniform_by_value() {
    let below_one = 1.0 - f64::EPSILON / 2.0;
    let cases = [
        (span(Scalar::F32, 0.0, 1.0), 0.25, 0.25),
        (Span::whole(Scalar::F64), -f64::MAX / 2.0, 0.25),
        (span(Scalar::F64, below_one, 1.0), 1.0, 1.0 / 3.0),
    ];
    for (span, limit, expected) in cases {
        let seen = frequency(|rng| span.value(uniform(&span, rng)) < limit);
        assert!((seen - expected).abs() < 0.015, "{span:?}: {seen}");
    }
}

#[test]
fn distributions_are_cut_off_at_the_range() {
    let (floats, bytes) = (span(Scalar::F64, 0.0, 1e3), Span::whole(Scalar::Int { bits: 8, signed: false }));
    let cases = [
        ("normal 0 2", floats, 2.0, 0.6827),
        ("log-uniform 0.01 100", floats, 0.1, 0.25),
        ("histogram -5..-1:4 0..1:3 7:1", floats, 7.0, 0.75),
        ("uniform 254 257", bytes, 255.0, 0.5),
    ];
    for (text, span, limit, expected) in cases {
        let distribution = Distribution::parse(&text.split(' ').collect::<Vec<_>>()).unwrap();
        let seen = frequency(|rng| distribution.draw(&span, rng).is_some_and(|rank| span.value(rank) < limit));
        assert!((seen - expected).abs() < 0.015, "{text}: {seen}");
    }
}

#[test]
fn a_bad_profile_is_refused_at_its_line() {
    let parse = |text: &str| Profile::parse(Path::new("p"), text);
    assert!(parse("\u{feff}seamline profile 1\r\n\r\nx normal 0 1 # volts\r\n").is_ok());
    assert!(parse("").is_err() && parse("seamline profile 2").unwrap_err().message.contains("version 2"));
    for line in
        ["y", "y normal 0 0", "y uniform 2 1", "y uniform 0 inf", "y log-uniform 0 1", "y histogram 1", "x uniform 0 1"]
    {
        let error = parse(&format!("seamline profile 1\nx uniform 0 1\n{line}")).unwrap_err();
        assert_eq!(error.position.unwrap().line, 3, "{line}");
    }
}
