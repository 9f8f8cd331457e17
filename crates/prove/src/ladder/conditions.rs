//! The stages that find conditions on the inputs: for meeting the specification, and for failing each check.

use super::{Allowance, Ladder, answer};
use crate::forward::Setting;
use crate::meter::Spent;
use crate::testing::{Tester, shrink};

const NECESSARY: Allowance = (1_000_000, 1_000);
const TRACING: Allowance = (200_000, 100);
const SHAVING: Allowance = (150_000, 0);

impl Ladder<'_> {
    pub(super) fn tester(&self, setting: Setting) -> Tester<'_> {
        Tester { program: self.program, facts: &self.facts, setting }
    }

    pub(super) fn specify(&mut self, setting: Setting) {
        let (Some(invariant), mut necessary @ Some(_)) = (&self.invariant, self.necessary.clone()) else { return };
        self.allow(NECESSARY, 0.4);
        let findings = self.tester(setting).specify(invariant, &mut necessary);
        self.necessary = necessary;
        if let Ok(Some(findings)) = findings {
            self.specified.get_or_insert_with(|| findings.clone()).meet(&findings);
        }
    }

    /// Looks back from the failure of each open check. One that no input leads to is proved.
    pub(super) fn trace_failures(&mut self, setting: Setting, alternations: usize) {
        let Some(invariant) = self.invariant.as_ref().filter(|_| !self.may_escape()) else { return };
        self.allow(TRACING, 0.3);
        let tester = Tester { program: self.program, facts: &self.facts, setting };
        let mut open = self.checks.iter_mut().filter(|check| check.is_open());
        _ = open.try_for_each(|check| tester.trace_failure(invariant, check.fault, &mut check.suspects, alternations));
    }

    pub(super) fn relate_inputs(&mut self) {
        self.allow(SHAVING, 0.3);
        let mut necessary = self.necessary.take();
        _ = self.tester(Setting::PLAIN).relate_inputs(&mut necessary);
        self.necessary = necessary;
    }

    /// Tries the ends of each input's range, then the inputs that each check suspects.
    pub(super) fn find_doomed(&mut self, setting: Setting) {
        self.allow(SHAVING, 0.3);
        let tester = Tester { program: self.program, facts: &self.facts, setting };
        let Some(necessary) = &mut self.necessary else { return };
        let inputs = &self.program.entry().inputs;
        _ = tester.shave(necessary, |key| answer::is_signed(self.program.universal.inputs[inputs[key]].scalar));
        for check in &self.checks {
            let mut suspects = check.suspects.clone();
            shrink(&mut suspects, self.necessary.clone());
            let Some(suspects) = suspects.filter(|inputs| !self.doomed.contains(inputs)) else { continue };
            match tester.is_doomed(&suspects) {
                Ok(true) if self.necessary.as_ref() == Some(&suspects) => self.necessary = None,
                Ok(true) => self.doomed.push(suspects),
                Ok(false) => {}
                Err(Spent) => break,
            }
        }
    }
}
