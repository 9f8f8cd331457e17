//! Aims path construction at run-time checks and contract clauses.

use exec::Outcome;
use search::Session;

use crate::Effort;
use crate::schedule::new_paths;

const WORK: u64 = 1_500_000;
const MOST_TARGETS: usize = 64;

/// Runs inputs that should fail, within the current share of the budget. A session that watches for failures keeps them.
pub fn aim_at_failures(session: &mut Session) {
    if Effort::within(&session.meter, 0).is_late() {
        return;
    }
    let Ok(mut paths) = new_paths(session) else { return };
    let mut targets = paths.failures();
    targets.truncate(MOST_TARGETS);
    let (count, work) = (targets.len(), WORK / targets.len().max(4) as u64);
    for (index, target) in targets.into_iter().enumerate() {
        let effort = Effort::within(&session.meter, work).one_of(count - index);
        paths.reach(target, &effort, None, &mut |cells| {
            !matches!(
                session.regardless_of_time(|session| session.run(cells)),
                Ok(Outcome::Returned | Outcome::Rejected)
            )
        });
    }
}
