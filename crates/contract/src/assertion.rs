//! Annotations in a function's body.

use std::sync::Arc;

use ir::{Builder, Diagnostic, Exit, Function, Signature, Type, TypeId};

use crate::check::{Checker, Moment};
use crate::clauses::passed_over;
use crate::parse::{Clause, Expr, Form, Phrase, Statement, parse_clauses};
use crate::{Claim, Lowering, Scope, Source, Storage};

/// One clause of a comment in a body. One that is passed over has no names, and lowers to a function that does nothing.
#[derive(Clone, Debug)]
pub struct Assertion {
    source: Arc<Source>,
    clause: Clause,
}

/// What a program is made for.
#[derive(Clone, Copy, Debug)]
pub enum Purpose {
    Run,
    /// Only the subject's own `sometime` is a goal.
    Proof {
        is_in_subject: bool,
    },
}

pub fn parse_assertions(source: &Source) -> Result<Vec<Assertion>, Diagnostic> {
    let clauses = parse_clauses(&source.text).map_err(|problem| source.diagnostic(problem))?;
    let source = Arc::new(source.clone());
    Ok(clauses.into_iter().map(|clause| Assertion { source: source.clone(), clause }).collect())
}

impl Assertion {
    fn phrase(&self) -> Option<&Phrase> {
        match &self.clause.statement {
            Statement::Assert(phrase) | Statement::Sometime(phrase) => Some(phrase),
            _ => None,
        }
    }

    /// The names that the code around it has to supply, each once. Called functions are not among them.
    pub fn free_names(&self) -> Vec<String> {
        fn collect<'a>(expr: &'a Expr, bound: &mut Vec<&'a str>, free: &mut Vec<String>) {
            if let Form::Name(name) = &expr.form {
                let is_built_in = name.starts_with('\\') || name.contains("::") || name == "true" || name == "false";
                if !is_built_in && !bound.contains(&name.as_str()) && !free.contains(name) {
                    free.push(name.clone());
                }
            }
            if let Some((last, others)) = expr.operands.split_last() {
                others.iter().for_each(|operand| collect(operand, bound, free));
                let outer = bound.len();
                bound.extend(expr.binds());
                collect(last, bound, free);
                bound.truncate(outer);
            }
        }
        let mut free = Vec::new();
        self.phrase().into_iter().for_each(|phrase| collect(&phrase.expr, &mut Vec::new(), &mut free));
        free
    }

    /// What the user should know of a clause that is never checked.
    pub fn note(&self) -> Option<Diagnostic> {
        match self.clause.statement {
            Statement::Assert(_) | Statement::Sometime(_) => None,
            _ => Some(passed_over(&self.source, &self.clause)),
        }
    }

    /// A function that takes a pointer to each of `names`, and fails unless the assertion holds. With it comes all that
    /// the user should know: [`Assertion::note`], and the parts that are left undecided.
    pub fn lower(
        &self,
        scope: &mut dyn Scope,
        names: &[(String, TypeId)],
        purpose: Purpose,
    ) -> Result<(Function, Vec<Diagnostic>), Diagnostic> {
        let (mut claims, mut goal) = (Vec::new(), None);
        if let Some(phrase) = self.phrase() {
            let term = Checker::new(scope, names, None).predicate(phrase, Moment::Body);
            let term = term.map_err(|problem| self.source.diagnostic(problem))?;
            if let Statement::Assert(_) = self.clause.statement {
                claims = Claim::conjuncts(&self.source, &self.clause, term);
            } else if let Purpose::Proof { is_in_subject: true } = purpose {
                goal = Some(Claim::new(&self.source, &self.clause, term));
            }
        }
        let builder =
            Builder::new("assert", Signature { parameters: vec![Type::Ptr; names.len()], results: Vec::new() });
        let mut lowering = match purpose {
            Purpose::Run => Lowering::new(builder, scope.program()),
            Purpose::Proof { .. } => Lowering::for_proof(builder, scope.program()),
        };
        lowering.go_to(&self.source.position_at(self.clause.span.start));
        lowering.builder.function.at = lowering.builder.at;
        let pointers = lowering.builder.parameters(lowering.builder.block);
        lowering.variables = pointers.iter().map(|&pointer| Some(Storage::Memory(pointer))).collect();
        claims.iter().for_each(|claim| lowering.check(claim));
        goal.iter().for_each(|goal| lowering.goal(goal));
        lowering.builder.exit(Exit::Return(Vec::new()));
        let notes =
            self.note().into_iter().chain(claims.iter().chain(&goal).filter_map(Claim::undecided_note)).collect();
        Ok((lowering.builder.finish(), notes))
    }
}
