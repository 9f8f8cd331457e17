//! Instances of generic functions that the user names, as expressions that make rustc emit them.

use ir::Diagnostic;

use super::files::{Files, Text};
use super::lexer::Tokens;
use super::outline::{Function, Owner};
use super::unit::without_arguments;

/// Such as `clamp<f32>`, `Ring::<f32, 4>::push` or `Ring::push<f32, 4>`.
pub(super) struct Instance {
    /// As the user wrote it, with no `::` before a `<`.
    pub name: String,
    /// Without arguments.
    path: String,
    /// Those of the type that it is a method of.
    owner_arguments: Vec<String>,
    arguments: Vec<String>,
}

impl Instance {
    /// `None` for a pattern of another form.
    pub fn parse(pattern: &str) -> Option<Instance> {
        let name = pattern.trim().replace("::<", "<");
        let tokens = Tokens::new(&name);
        let (mut path, mut lists, mut index) = (Vec::new(), Vec::new(), 0);
        // What is pasted into the source must not reach beyond its place.
        let is_unbalanced = |at: usize| "()[]{}".contains(tokens.at(at)) && tokens.all[at].partner == at;
        if (0..tokens.all.len()).any(is_unbalanced) {
            return None;
        }
        while index < tokens.all.len() {
            path.push(tokens.word(index)?);
            lists.push(Vec::new());
            index += 1;
            if tokens.at(index) == "<" {
                let close = tokens.find(index + 1..tokens.all.len(), &[">"])?;
                *lists.last_mut()? = tokens.split(index + 1..close).into_iter().map(|at| tokens.joined(at)).collect();
                index = close + 1;
            }
            if index < tokens.all.len() && tokens.joined(index..index + 2) != "::" {
                return None;
            }
            index += 2;
        }
        let (arguments, owner_arguments) = (lists.pop()?, lists.pop().unwrap_or_default());
        let path = path.join("::");
        (arguments.len() + owner_arguments.len() > 0).then_some(Instance { name, path, owner_arguments, arguments })
    }

    /// The generic functions that it may mean, each with the offset at which an item can follow it.
    pub fn places<'a>(&self, files: &'a Files) -> Vec<(&'a Text, &'a Function, usize)> {
        let mut places = Vec::new();
        for file in files.values() {
            for function in file.outline.functions.iter().filter(|f| f.is_generic() && !f.context.is_test) {
                let Some(body) = &function.body else { continue };
                let end = function.context.owner.as_ref().map_or(body.end, |owner| owner.end);
                places.push((file, function, end));
            }
        }
        let is_exact = |file: &Text, function| file.path_of(function).as_ref() == Some(&self.path);
        // A method goes by the module of its type, which need not be that of its `impl`.
        let is_method = |function: &Function| {
            let mut segments = self.path.rsplit("::");
            let owner = function.context.owner.as_ref().map(|owner| owner.name.as_str());
            segments.next() == function.name.as_deref() && owner.is_some() && segments.next() == owner
        };
        let any_exact = places.iter().any(|&(file, function, _)| is_exact(file, function));
        places.retain(|&(file, function, _)| if any_exact { is_exact(file, function) } else { is_method(function) });
        places
    }

    /// An expression for its address, where `function` is defined.
    pub fn address(&self, function: &Function) -> Result<String, String> {
        let name = function.name.as_deref().unwrap_or_default();
        let wanted = parameter_names(function);
        let outer_count = if self.owner_arguments.is_empty() { function.owner_generics().len() } else { 0 };
        let skipped = function.owner_generics().len() - outer_count;
        if self.arguments.len() != wanted.len() - skipped {
            return Err(format!("the form is `{}<{}>`", self.path, wanted.join(", ")));
        }
        let (outer, rest) = self.arguments.split_at(outer_count);
        let (own, anonymous) = rest.split_at(function.generics.len());
        let owner = function.context.owner.as_ref();
        let qualifier = owner.map(|owner| self.qualifier(owner, outer)).unwrap_or_default();
        let cast = if anonymous.is_empty() { String::new() } else { pointer_cast(function, anonymous) };
        Ok(format!("{{ {qualifier}r#{name}::<{}>{cast} as *const () }}", own.join(", ")))
    }

    /// What comes before a method's name. `outer` are the arguments of its `impl` or trait, unless the type has them.
    fn qualifier(&self, owner: &Owner, outer: &[String]) -> String {
        let given = |word: &str| match owner.generics.iter().position(|name| name == word) {
            Some(at) => outer.get(at).map(String::as_str),
            None => word.starts_with('\'').then_some("'static"),
        };
        let filled = |text: &str| {
            let tokens = Tokens::new(text);
            tokens.joined_with(0..tokens.all.len(), given)
        };
        match (&owner.ty, &owner.implements, outer) {
            (None, _, [ty, arguments @ ..]) => format!("<{ty} as {}<{}>>::", owner.name, arguments.join(", ")),
            (Some(ty), None, _) if self.owner_arguments.is_empty() => format!("<{}>::", filled(ty)),
            (Some(ty), Some(implemented), _) if self.owner_arguments.is_empty() => {
                format!(
                    "<{0} as {1}>::",
                    filled(ty),
                    filled(implemented).replace("<Self>", &format!("<{}>", filled(ty)))
                )
            }
            (_, implemented, _) => {
                let import = implemented.as_ref().map(|path| format!("use {} as _; ", without_arguments(path)));
                format!("{}<{}<{}>>::", import.unwrap_or_default(), owner.name, self.owner_arguments.join(", "))
            }
        }
    }

    /// Why there is no such instance, given what rustc or [`Instance::address`] said.
    pub fn error(&self, reason: &str) -> Diagnostic {
        Diagnostic::new(format!("`{}` cannot be compiled: {reason}", self.name))
            .help("give the generic arguments as the function's own module would write them")
    }
}

/// What an instance has to give, in order: the parameters of the `impl`, its own, and each `impl Trait`.
pub(super) fn parameter_names(function: &Function) -> Vec<&str> {
    let named = function.owner_generics().iter().chain(&function.generics).map(String::as_str);
    named.chain(std::iter::repeat_n("TYPE", function.impl_trait_count())).collect()
}

/// An `impl Trait` cannot be given as an argument, but can be inferred from a pointer's type.
fn pointer_cast(function: &Function, types: &[String]) -> String {
    let template = function.parameters.join(", ");
    let filled: String = (template.split("impl").zip(types.iter().map(String::as_str).chain([""])))
        .flat_map(|(before, ty)| [before, ty])
        .collect();
    format!(" as {}fn({filled}) -> _", if function.is_unsafe { "unsafe " } else { "" })
}
