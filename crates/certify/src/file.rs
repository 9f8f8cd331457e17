//! The certificate: what was shown of some functions, in a form that can be checked again with no search.

mod statement;

use std::path::PathBuf;

use search::Session;
use serde::{Deserialize, Serialize};
use serde_json::Value;
use subject::Universal;

use crate::continuity::{self, Continuity, Evidence};
use crate::walk::Walker;
use crate::{Certification, Claim, Cover, Interpolation, Method, Verdict, check_cover, check_interpolations, claims};
use statement::Statement;
pub use statement::assumptions;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Certificate {
    pub origin: Origin,
    pub functions: Vec<Entry>,
}

/// The command line that gives the same code and contracts.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Origin {
    /// The working directory, from the certificate's folder.
    pub folder: PathBuf,
    pub paths: Vec<PathBuf>,
    pub config: Option<PathBuf>,
    pub flags: Vec<String>,
    pub ranges: Vec<String>,
    pub specs: Vec<String>,
    pub calls: Option<usize>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Entry {
    /// As `-f` takes it.
    pub name: String,
    statement: Statement,
    continuity: Option<Continuous>,
    polynomials: Option<Vec<Interpolation>>,
    covers: Vec<Cover>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct Continuous {
    lipschitz: Vec<Option<f64>>,
    rounding: Option<f64>,
    cells: Evidence,
}

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct Envelope<C> {
    format: String,
    version: u64,
    /// Shows an accident. It is no signature, and nothing rests on it.
    checksum: String,
    certificate: C,
}

const FORMAT: &str = "seamline certificate";
const VERSION: u64 = 1;

impl Certificate {
    pub fn to_text(&self) -> Result<String, String> {
        let envelope =
            Envelope { format: FORMAT.into(), version: VERSION, checksum: self.checksum()?, certificate: self };
        serde_json::to_string(&envelope).map(|text| text + "\n").map_err(|error| error.to_string())
    }

    /// The error reads on from "it".
    pub fn parse(text: &str) -> Result<Certificate, String> {
        let value: Value = serde_json::from_str(text.trim_start_matches('\u{feff}')).map_err(|error| {
            if error.is_eof() { "is cut short".to_owned() } else { format!("is not a certificate: {error}") }
        })?;
        match value["version"].as_u64().filter(|_| value["format"] == FORMAT) {
            Some(VERSION) => {}
            Some(version) => return Err(format!("has version {version}, and this seamline reads version {VERSION}")),
            None => return Err("is not a certificate".into()),
        }
        let Envelope::<Certificate> { checksum, certificate, .. } =
            serde_json::from_value(value).map_err(|error| format!("has been altered: {error}"))?;
        match () {
            () if checksum != certificate.checksum()? => Err("has been altered: its checksum does not match".into()),
            () if certificate.functions.is_empty() => Err("certifies no function".into()),
            () => Ok(certificate),
        }
    }

    fn checksum(&self) -> Result<String, String> {
        serde_json::to_vec(self).map(|bytes| blake3::hash(&bytes).to_string()).map_err(|error| error.to_string())
    }
}

impl Entry {
    /// None unless the function is certified.
    pub fn new(name: &str, flat: &Universal, found: &Certification) -> Option<Entry> {
        let range = found.range.as_ref().filter(|_| found.verdict == Verdict::Certified)?;
        Some(Entry {
            name: name.to_owned(),
            statement: Statement::new(flat, range),
            continuity: found.continuity.as_ref().filter(|it| it.doubt.is_none()).map(Continuous::new),
            polynomials: found.interpolations.clone(),
            covers: found.covers.clone(),
        })
    }

    /// Takes from the entry only where to cut the range. The error reads on from "the certificate".
    pub fn verify(&self, flat: &Universal, session: &mut Session) -> Result<Certification, String> {
        let stale = || "is stale: the code or its contract has changed".to_owned();
        let range =
            Walker::new(flat).range().filter(|_| crate::certifier::unserved(flat).is_none()).ok_or_else(stale)?;
        match Statement::new(flat, &range) {
            statement if statement.code != self.statement.code => return Err(stale()),
            statement if statement != self.statement => {
                return Err("does not state the contract, range and assumptions that the code has".into());
            }
            _ => {}
        }
        let mut found = Certification { range: Some(range), ..Certification::default() };
        self.check(flat, session, &mut found).map_err(|reason| match session.meter.was_cut_short() {
            true => "could not be checked within the budget".to_owned(),
            false => format!("does not hold: {reason}"),
        })?;
        Ok(Certification {
            verdict: Verdict::Certified,
            method: if self.polynomials.is_some() { Method::Polynomial } else { Method::Lipschitz },
            tests: session.meter.runs(),
            covers: self.covers.clone(),
            interpolations: self.polynomials.clone(),
            share: 1.0,
            ..found
        })
    }

    fn check(&self, flat: &Universal, session: &mut Session, found: &mut Certification) -> Result<(), String> {
        session.watch_for_failures();
        if let Some((stored, range)) = self.continuity.as_ref().zip(found.range.as_ref()) {
            let again = continuity::check(flat, range, &stored.cells, &mut session.meter);
            if Continuous::new(found.continuity.insert(again.map_err(|doubt| format!("it {doubt}"))?)) != *stored {
                return Err("its bounds on slopes and rounding are not those of the code".into());
            }
        } else if continuity::is_asked(flat) == Some(true) {
            return Err("it has no proof of continuity".into());
        }
        let is_safe = self.polynomials.is_some() || found.continuity.as_ref().is_some_and(|it| it.is_safe);
        let is_shown = |claim| claim == Claim::Checks && is_safe || self.covers.iter().any(|it| it.claim == claim);
        let claims = claims(flat);
        if !claims.iter().copied().all(is_shown) || self.covers.iter().any(|cover| !claims.contains(&cover.claim)) {
            return Err("its covers are not those that the contract needs".into());
        }
        self.polynomials.iter().try_for_each(|stored| check_interpolations(flat, session, stored))?;
        self.covers.iter().try_for_each(|cover| check_cover(flat, session, cover))
    }
}

impl Continuous {
    fn new(proof: &Continuity) -> Continuous {
        Continuous { lipschitz: proof.lipschitz.clone(), rounding: proof.rounding, cells: proof.evidence.clone() }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn version_1_is_read_and_written_as_it_always_was() {
        let text = include_str!("file/version-1.json");
        let certificate = Certificate::parse(text).unwrap();
        assert_eq!(certificate.functions.len(), 2);
        assert_eq!(certificate.to_text().unwrap(), text);
    }
}
