//! A function's contract: its clauses as written, and as checked against the program.

use std::sync::Arc;

use ir::{Diagnostic, FaultKind, Position, TypeId};

use crate::check::{Checker, Moment};
use crate::parse::{Clause, Expr, Form, Phrase, Statement, parse_clauses, parse_phrase, tokenize};
use crate::source::{Problem, Span, quoted_list};
use crate::{Kind, Operator, Scope, Source, Term, Ty};

/// The clauses that apply to one function, from any number of sources.
#[derive(Clone, Debug, Default)]
pub struct Contract {
    entries: Vec<Entry>,
}

#[derive(Clone, Debug)]
struct Entry {
    source: Arc<Source>,
    clause: Clause,
    /// The index of the entry that starts its behavior.
    behavior: Option<usize>,
}

#[derive(Clone, Debug, Default)]
pub struct CheckedContract {
    /// One claim for each conjunct.
    pub requires: Vec<Claim>,
    /// One claim for each conjunct.
    pub ensures: Vec<Claim>,
    pub approximations: Vec<Approximation>,
    /// Each `sometime`, which is to hold on return.
    pub goals: Vec<Claim>,
    /// The clauses on the result that could not be read in full.
    unchecked: Vec<Claim>,
    /// That of the last `continuous`.
    pub continuous: Option<Tolerance>,
    pub discontinuous: bool,
    /// Conditions on the state at entry, to be evaluated on return.
    pub discontinuous_when: Vec<Claim>,
    pub monotonic: Vec<Monotonic>,
    pub allowed: Vec<FaultKind>,
    pub notes: Vec<Diagnostic>,
}

/// A term, and where it is written.
#[derive(Clone, Debug)]
pub struct Claim {
    pub term: Term,
    pub position: Position,
    pub text: String,
    /// The whole clause, with its keyword.
    pub clause: String,
}

#[derive(Clone, Debug)]
pub struct Approximation {
    /// The `assumes` of its behavior.
    pub guard: Term,
    pub result: Term,
    pub reference: Claim,
    pub tolerance: Tolerance,
}

/// One parameter of an `increasing` or a `decreasing`. It is a number, and so is the result.
#[derive(Clone, Debug)]
pub struct Monotonic {
    pub parameter: usize,
    pub is_increasing: bool,
    pub position: Position,
}

/// The parts are reals, and the relative one is a fraction.
#[derive(Clone, Debug, Default)]
pub struct Tolerance {
    pub absolute: Option<Term>,
    pub relative: Option<Term>,
}

impl Contract {
    /// Adds the clauses of one comment or option, or none of them if one is malformed.
    pub fn add(&mut self, source: &Source) -> Result<(), Diagnostic> {
        let clauses = parse_clauses(&source.text).map_err(|problem| source.diagnostic(problem))?;
        // A behavior goes on into a comment on the next line, lest an `ensures` lose its `assumes`.
        let continues = |last: &&Entry| {
            let (end, start) = (last.source.position_at(last.source.text.len()), &source.position);
            start.text.is_none() && end.path == start.path && end.line.abs_diff(start.line) <= 1
        };
        let mut behavior = self.entries.last().filter(continues).and_then(|last| last.behavior);
        let source = Arc::new(source.clone());
        let mut entries = Vec::new();
        for clause in clauses {
            match clause.statement {
                Statement::Behavior => behavior = Some(self.entries.len() + entries.len()),
                Statement::PassedOver(_) if clause.keyword.ends_with(" behaviors") => behavior = None,
                Statement::Assumes(_) if behavior.is_none() => {
                    let problem = clause.span.error("`assumes` belongs in a `behavior`");
                    return Err(source.diagnostic(problem.help("the inputs of interest are given with `requires`")));
                }
                Statement::Assert(_) => {
                    let problem = clause.span.error(format!("`{}` belongs in a function's body", clause.keyword));
                    return Err(source.diagnostic(problem.help("what holds on return is given with `ensures`")));
                }
                _ => {}
            }
            entries.push(Entry { source: source.clone(), clause, behavior });
        }
        self.entries.extend(entries);
        Ok(())
    }

    pub fn is_empty(&self) -> bool {
        self.entries.is_empty()
    }

    /// Resolves every name, for a function with these parameters and this result.
    pub fn check(
        &self,
        scope: &mut dyn Scope,
        parameters: &[(String, TypeId)],
        result: TypeId,
    ) -> Result<CheckedContract, Diagnostic> {
        let mut checker = Checker::new(scope, parameters, Some(result));
        checker.declared = self.entries.iter().flat_map(|entry| entry.clause.declared_names()).cloned().collect();
        let mut checked = CheckedContract::default();
        for entry in &self.entries {
            let moment =
                if matches!(entry.clause.statement, Statement::Requires(_)) { Moment::Entry } else { Moment::Old };
            let assumptions = self.assumptions(entry, &mut checker, moment)?;
            match entry.check(&mut checker, parameters, assumptions, &mut checked) {
                Err(problem) if problem.undecided => {
                    checked.notes.push(entry.unchecked(&problem.message));
                    if let Statement::Approximates { .. } | Statement::Ensures(_) = entry.clause.statement {
                        let term = Term::condition(Kind::Undecided(problem.message), Vec::new());
                        checked.unchecked.push(Claim::new(&entry.source, &entry.clause, term));
                    }
                }
                outcome => outcome.map_err(|problem| entry.source.diagnostic(problem))?,
            }
        }
        let claims = checked.ensures.iter().chain(&checked.discontinuous_when);
        let undecided: Vec<Diagnostic> = claims.filter_map(Claim::undecided_note).collect();
        checked.notes.extend(undecided);
        Ok(checked)
    }

    fn assumptions(&self, entry: &Entry, checker: &mut Checker, moment: Moment) -> Result<Vec<Term>, Diagnostic> {
        let siblings = self.entries.iter().filter(|other| entry.behavior.is_some() && other.behavior == entry.behavior);
        let assumption = |other: &Entry| match &other.clause.statement {
            Statement::Assumes(phrase) => {
                Some(checker.predicate(phrase, moment).map_err(|p| other.source.diagnostic(p)))
            }
            _ => None,
        };
        siblings.filter_map(assumption).collect()
    }
}

impl CheckedContract {
    /// Leaves what a proof decides. A clause that no run checks is then one that may fail.
    pub fn prepare_for_proof(&mut self, keeps_continuity: bool) {
        self.ensures.append(&mut self.unchecked);
        if !keeps_continuity {
            (self.continuous, self.discontinuous_when) = (None, Vec::new());
        }
        let tolerances = self.continuous.iter_mut().flat_map(|it| it.absolute.iter_mut().chain(&mut it.relative));
        for term in self.discontinuous_when.iter_mut().map(|claim| &mut claim.term).chain(tolerances) {
            *term = crate::lower::read_on_entry(term);
        }
        let references = self.approximations.iter_mut().map(|approximation| &mut approximation.reference);
        for claim in self.ensures.iter_mut().chain(&mut self.goals).chain(references) {
            claim.term = crate::lower::read_on_entry(&claim.term);
        }
    }
}

impl Entry {
    fn check(
        &self,
        checker: &mut Checker,
        parameters: &[(String, TypeId)],
        assumptions: Vec<Term>,
        checked: &mut CheckedContract,
    ) -> Result<(), Problem> {
        let Entry { source, clause, .. } = self;
        let guarded = |term: Term| {
            let claims = Claim::conjuncts(source, clause, term).into_iter();
            claims.map(|claim| Claim { term: implied(&assumptions, claim.term), ..claim })
        };
        match &clause.statement {
            Statement::Requires(phrase) => checked.requires.extend(guarded(checker.predicate(phrase, Moment::Entry)?)),
            Statement::Ensures(phrase) => checked.ensures.extend(guarded(checker.predicate(phrase, Moment::Return)?)),
            Statement::Approximates { reference, tolerance: within } => {
                let result = checker.real_result(&clause.keyword, clause.span)?;
                let expr = checker.begin(reference, Moment::Return)?;
                let reference = Claim::new(source, clause, checker.real(&expr)?.at(clause.span));
                let tolerance = tolerance(checker, within, Moment::Return)?;
                let guard = Term::condition(Kind::All, assumptions);
                let reason = guard.undecided().or(reference.term.undecided());
                checked.notes.extend(reason.map(|reason| self.unchecked(reason)));
                checked.approximations.push(Approximation { guard, result, reference, tolerance });
            }
            Statement::Continuous(_) | Statement::Monotonic(_) if !assumptions.is_empty() => {
                return Err(clause.span.undecided("is inside a behavior"));
            }
            Statement::Continuous(within) => {
                let within = within.as_ref().map(|within| tolerance(checker, within, Moment::Old));
                checked.continuous = Some(within.transpose()?.unwrap_or_default());
            }
            Statement::Discontinuous(None) if assumptions.is_empty() => checked.discontinuous = true,
            Statement::Discontinuous(when) => {
                let mut parts = assumptions;
                parts.extend(when.as_ref().map(|when| checker.predicate(when, Moment::Old)).transpose()?);
                let term = Term::condition(Kind::All, parts).at(clause.span);
                checked.discontinuous_when.push(Claim::new(source, clause, term));
            }
            Statement::Monotonic(names) => {
                let known = || parameters.iter().map(|(name, _)| name.as_str());
                for (name, span) in names {
                    let Some(parameter) = known().position(|other| other == name) else {
                        let otherwise = format!("the parameters are {}", quoted_list(known()));
                        let problem = span.error(format!("`{name}` is not a parameter"));
                        return Err(problem.suggest(name, known(), otherwise));
                    };
                    checker.real_result(&clause.keyword, clause.span)?;
                    checker.ordered(parameters[parameter].1, name, &clause.keyword, *span)?;
                    let (is_increasing, position) =
                        (clause.keyword == "increasing", source.position_at(clause.span.start));
                    checked.monotonic.push(Monotonic { parameter, is_increasing, position });
                }
            }
            Statement::Sometime(phrase) => {
                let parts = assumptions.into_iter().chain([checker.predicate(phrase, Moment::Return)?]).collect();
                checked.goals.push(Claim::new(source, clause, Term::condition(Kind::All, parts)));
            }
            Statement::Allow(kinds) => checked.allowed.extend(kinds),
            Statement::PassedOver(_) => checked.notes.push(passed_over(source, clause)),
            Statement::Behavior | Statement::Assumes(_) | Statement::Assert(_) => {}
        }
        Ok(())
    }

    fn unchecked(&self, reason: &str) -> Diagnostic {
        self.source.note(self.clause.span, format!("this `{}` is left undecided: it {reason}", self.clause.keyword))
    }
}

pub(crate) fn passed_over(source: &Source, clause: &Clause) -> Diagnostic {
    let keyword = clause.keyword.as_str();
    let only_aids_provers = matches!(keyword, "assigns" | "decreases" | "terminates") || keyword.starts_with("loop");
    let note = source.note(clause.span, format!("`{keyword}` is passed over: seamline has no use for it here"));
    Diagnostic { is_harmless: only_aids_provers, ..note }
}

fn implied(assumptions: &[Term], term: Term) -> Term {
    if assumptions.is_empty() {
        return term;
    }
    Term::condition(Kind::Any, assumptions.iter().cloned().map(Term::negated).chain([term]).collect())
}

fn tolerance(checker: &mut Checker, phrase: &Phrase, moment: Moment) -> Result<Tolerance, Problem> {
    fn add(checker: &mut Checker, expr: &Expr, sum: &mut Tolerance) -> Result<(), Problem> {
        let real = |operator, left, right| Term::new(Kind::Arithmetic(operator), vec![left, right], Ty::Real);
        let (part, term) = match expr.form {
            Form::Arithmetic(Operator::Add) => {
                return expr.operands.iter().try_for_each(|part| add(checker, part, sum));
            }
            Form::Percent => (&mut sum.relative, checker.real(&expr.operands[0])?),
            _ => (&mut sum.absolute, checker.real(expr)?),
        };
        if matches!(term.kind, Kind::Real(value) if value < 0.0) {
            return Err(expr.span.error("a tolerance cannot be negative"));
        }
        let term = if expr.form == Form::Percent { real(Operator::Divide, term, Term::real(100.0)) } else { term };
        let total = part.take().into_iter().fold(term, |term, earlier| real(Operator::Add, earlier, term));
        if total.depth > 3 * crate::parse::MAX_DEPTH {
            return Err(crate::parse::too_deep(expr.span));
        }
        *part = Some(total);
        Ok(())
    }
    let (expr, mut sum) = (checker.begin(phrase, moment)?, Tolerance::default());
    add(checker, &expr, &mut sum).map(|()| sum)
}

impl Claim {
    pub(crate) fn new(source: &Source, clause: &Clause, term: Term) -> Claim {
        let span = if term.span == Span::default() { clause.span } else { term.span };
        let (position, text) = (source.position_at(span.start), source.excerpt(span));
        Claim { term, position, text, clause: source.excerpt(clause.span) }
    }

    pub(crate) fn conjuncts(source: &Source, clause: &Clause, term: Term) -> Vec<Claim> {
        match term.kind {
            Kind::All => term.operands.into_iter().flat_map(|part| Claim::conjuncts(source, clause, part)).collect(),
            _ => vec![Claim::new(source, clause, term)],
        }
    }

    /// The headline of a finding against this claim.
    pub fn failure(&self) -> String {
        let is_whole =
            self.clause == self.text || self.clause.split_once(' ').is_some_and(|(_, rest)| rest == self.text);
        if is_whole {
            format!("`{}` does not hold", self.clause)
        } else {
            format!("`{}` does not hold, in `{}`", self.text, self.clause)
        }
    }

    pub(crate) fn undecided_note(&self) -> Option<Diagnostic> {
        let message = format!("`{}` is left undecided: it {}", self.text, self.term.undecided()?);
        Some(Diagnostic::new(message).at(self.position.clone()))
    }
}

/// The integer that `text`, the `n + 1` of a parameter `double a[n + 1]`, stands for, if seamline can evaluate it.
pub fn check_extent(text: &str, scope: &mut dyn Scope, parameters: &[(String, TypeId)]) -> Option<Term> {
    let phrase = parse_phrase(&tokenize(text), false).ok()?;
    let mut checker = Checker::new(scope, parameters, None);
    let expr = checker.begin(&phrase, Moment::Entry).ok()?;
    checker.integer(&expr).ok()
}

/// The names that an annotation's predicates, logic functions and ghost code may declare. None, if it is malformed.
pub fn declared_names(source: &Source) -> Vec<String> {
    parse_clauses(&source.text).unwrap_or_default().iter().flat_map(Clause::declared_names).cloned().collect()
}
