//! Aims path construction at run-time checks and contract clauses.

use exec::Outcome;
use ir::Loc;
use search::Session;

use crate::Effort;
use crate::paths::Target;
use crate::schedule::new_paths;

const WORK: u64 = 1_500_000;
const MOST_TARGETS: usize = 64;

/// Runs inputs that should fail, within the current share of the budget. A session that watches for failures keeps them.
/// It passes over the places at which no check can fail.
pub fn aim_at_failures(session: &mut Session, is_safe: &dyn Fn(Loc) -> bool) {
    if Effort::within(&session.meter, 0).is_late() {
        return;
    }
    let Ok(mut paths) = new_paths(session) else { return };
    let mut targets = paths.failures();
    targets.retain(|target| !matches!(target, Target::Failure(failure) if is_safe(failure.at)));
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
