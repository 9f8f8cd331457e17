use std::path::PathBuf;

use front::{Options, Project};
use search::{Budget, Session};

use crate::{Method, Request, Verdict, certify, check_interpolations};

/// Each function's name starts with its verdict.
#[test]
fn polynomials_are_decided_by_their_own_degree() {
    let path = PathBuf::from(env!("CARGO_MANIFEST_DIR")).join("src/polynomial/subjects.c");
    let project = Project::load(&front::Request { paths: vec![path], ..Default::default() }, &|_, _| {}).unwrap();
    assert_eq!(project.functions().len(), 13);
    for function in project.functions() {
        let universal = project.universal(function, Options { claims: true, ..Options::default() }).unwrap();
        let flat = flatten::flatten(universal, Default::default()).unwrap();
        let subject = project.subject(function, &[], None).unwrap();
        let session = || Session::new(&subject, Budget { runs: Some(2000), ..Budget::default() }).unwrap();
        let found = certify(&flat, &mut session(), &Request { method: Method::Polynomial, ..Request::default() });
        let name = subject.name.as_str();
        assert!(name.starts_with(found.verdict.name()), "{name}: {:?} {:?}", found.verdict, found.reason);
        match name {
            "certified_expanded" => assert!((9..=10).contains(&found.tests), "{} tests", found.tests),
            "unknown_no_polynomial" => assert!(found.reason.unwrap().contains("calls `sin`")),
            _ => {}
        }
        if found.verdict == Verdict::Certified {
            let mut stored = found.interpolations.unwrap();
            assert_eq!(check_interpolations(&flat, &mut session(), &stored), Ok(()), "{name}");
            stored[0].points.pop();
            assert!(check_interpolations(&flat, &mut session(), &stored).is_err(), "{name}");
        }
    }
}
