//! Describes the functions and globals that no module defines, so that they can become inputs.

use ir::{
    Builder, Exit, External, FaultKind, Func, Function, Global, GlobalData, Parameter, Passing, Prototype, Signature,
    SourceType, Type, TypeId,
};

use crate::debug::{Node, Unit, intern};
use crate::lower::is_fatal_handler;
use crate::module::{Item, ItemKind, line_end};
use crate::syntax::{Formal, Header, Ty};
use crate::{Linker, Module, Result};

/// Functions of the C library that compute their results or have effects on memory, whoever declares them. Each stands
/// for its `f` and `l` versions too.
const COMPUTING: &str = "gamma gamma_r lgamma lgamma_r tgamma significand scalb nexttoward nextafter nan fma frexp \
    ldexp modf remquo sincos matherr cabs carg cproj csqrt cexp clog cpow csin ccos ctan casin cacos catan csinh ccosh \
    ctanh casinh cacosh catanh fegetround fesetround fetestexcept fegetenv fesetenv feholdexcept feupdateenv atof \
    strtod strtof strtold strtol strtoul strtoll strtoull atoi atol sprintf snprintf vsprintf vsnprintf sscanf scanf \
    fscanf memcmp memchr strlen strnlen strcmp strncmp strcpy strncpy strcat strncat strlcpy strlcat strcoll strxfrm \
    strspn strcspn strftime mktime difftime qsort bzero bcopy mbtowc wctomb mbstowcs wcstombs wcslen toupper tolower \
    htons htonl ntohs ntohl ffs dtostrf dtostre itoa utoa ltoa ultoa fread fgets rand_r";

/// Words that tell a function which reports a failed assertion from one that asserts a signal.
const FAILURE_WORDS: [&str; 4] = ["fail", "called", "handler", "error"];

impl Linker<'_> {
    /// Gives a declaration its prototype and lists it as outside, unless its results must not be made up.
    pub(crate) fn declare_outside(&mut self, unit: &Unit, id: Func, mut function: Function) -> Function {
        let module = &unit.module;
        let Some(item) = module.item_named(&function.name).map(|index| &module.items[index]) else { return function };
        let Ok(header) = module.header(item) else { return function };
        let node = module.declaration(item).filter(|node| !node.has_flag("DIFlagArtificial"));
        let file = node.as_ref().and_then(|node| module.path(node.reference("file")?));
        let range = standard_range(&function.name, &function.signature);
        let is_standard = file.is_some_and(|file| self.library.is_standard(&file));
        if range.is_none() && (is_standard || must_be_computed(&function.name, &function.signature)) {
            return function;
        }
        let never_returns = module.never_returns(item);
        if reports_failed_assertion(&function, never_returns) {
            let fault = self.fault(FaultKind::Contract, &format!("an assertion fails: {}() is called", function.name));
            let mut builder = Builder::new(function.name, function.signature);
            builder.exit(Exit::Fail(fault));
            return builder.finish();
        }
        let never_returns = never_returns || function.signature.results.is_empty() && is_fatal_handler(&function.name);
        let declared = node.as_ref().and_then(|node| self.declared_prototype(unit, node, &header));
        let declared = declared.filter(|prototype| fits(prototype, &function.signature));
        let text = &module.text[item.header.clone()];
        let is_unsigned = text.split('@').next().is_some_and(|result| result.contains("zeroext"));
        function.prototype = declared.or_else(|| self.plain_prototype(&function.signature, &header, is_unsigned));
        function.at = node.map_or(function.at, |node| self.debug(unit).location(node.id));
        if function.prototype.is_some() {
            let is_variadic = !header.parameters.is_empty() && text.contains(", ...)");
            self.program.outside.functions.push(External { function: id, never_returns, is_variadic, range });
        }
        function
    }

    /// Stands for whatever acts on a device and gives nothing back. Until it is given another body, it does nothing.
    pub(crate) fn outside_effect(&mut self) -> Func {
        self.outside_function("outside.effect", None)
    }

    /// Stands for an instruction that takes nothing from the program. Until it is given another body, it gives 0.
    pub(crate) fn outside_function(&mut self, name: &str, ty: Option<Type>) -> Func {
        let signature = Signature { parameters: Vec::new(), results: Vec::from_iter(ty) };
        let result = match ty {
            Some(ty) => self.plain_type(ty, false),
            None => intern(&mut self.program.types, SourceType::Void),
        };
        let is_same = |function: &Function| function.name == name && function.signature == signature;
        let program = &mut self.program;
        if let Some(known) = program.outside.functions.iter().find(|known| is_same(&program.functions[known.function]))
        {
            return known.function;
        }
        let mut builder = Builder::new(name, signature);
        let zero = ty.map(|ty| builder.int(ty, 0));
        builder.exit(Exit::Return(Vec::from_iter(zero)));
        let result_passing = Passing::Direct(Vec::from_iter(ty.map(|ty| (0, ty))));
        builder.function.prototype = Some(Prototype { parameters: Vec::new(), result, result_passing });
        let function = program.functions.push(builder.finish());
        program.outside.functions.push(External { function, never_returns: false, is_variadic: false, range: None });
        function
    }

    /// A variable that a module declares and none defines.
    pub(crate) fn undefined_global(&mut self, unit: &Unit, symbol: &str) -> Result<Global> {
        let program = &mut self.program;
        if let Some(&known) = program.outside.globals.iter().find(|&&known| program.globals[known].name == symbol) {
            return Ok(known);
        }
        let item = unit.module.item_named(symbol).map(|index| &unit.module.items[index]);
        // Code tests the address of a weak symbol to learn whether it exists.
        let is_weak = |item: &Item| unit.module.text[item.header.clone()].starts_with("extern_weak");
        let item = item.filter(|item| item.kind == ItemKind::Variable && !is_weak(item) && !is_rusts(symbol));
        let item = item.ok_or_else(|| format!("uses `{symbol}`, which no file defines"))?;
        let ty = unit.module.declared_type(item).ok();
        let size = ty.as_ref().and_then(|ty| unit.module.size_of(ty).ok()).unwrap_or(0);
        let number = ty.and_then(|ty| ty.scalar().ok()).filter(|&ty| ty != Type::Ptr);
        let variable = number.map(|ty| ir::Variable { name: symbol.into(), ty: self.plain_type(ty, false) });
        let (name, bytes, pointers) = (symbol.into(), Vec::new(), Vec::new());
        let global = self.program.globals.push(GlobalData { name, size, bytes, pointers, constant: false, variable });
        self.program.outside.globals.push(global);
        Ok(global)
    }

    /// The variable of this name, if the module's code uses it and no module defines it.
    pub fn declared_global(&mut self, module: usize, name: &str) -> Option<Global> {
        let unit = Unit { id: module, module: self.library.module(module).ok()? };
        self.undefined_global(&unit, name).ok()
    }

    /// The source type that a value has, as far as its own type tells.
    pub(crate) fn plain_type(&mut self, ty: Type, signed: bool) -> TypeId {
        let types = &mut self.program.types;
        let source = match ty {
            Type::BOOL => SourceType::Bool,
            Type::Int(bits) => SourceType::Int { bits, signed, is_char: false },
            Type::Ptr => SourceType::Pointer { pointee: intern(types, SourceType::Void), to_const: true },
            Type::F32 | Type::F64 => SourceType::Float(ty),
        };
        intern(types, source)
    }

    fn plain_prototype(&mut self, signature: &Signature, header: &Header, is_unsigned: bool) -> Option<Prototype> {
        let result = match signature.results[..] {
            _ if header.parameters.iter().any(|formal| formal.attributes.is_result) => return None,
            [] => intern(&mut self.program.types, SourceType::Void),
            [ty] => self.plain_type(ty, !is_unsigned),
            _ => return None,
        };
        let parameter = |(&ty, number): (&Type, usize)| Parameter {
            name: format!("arg{number}"),
            ty: self.plain_type(ty, true),
            passing: Passing::Direct(vec![(0, ty)]),
            declared_extent: None,
        };
        let parameters = signature.parameters.iter().zip(1..).map(parameter).collect();
        let result_passing = Passing::Direct(signature.results.iter().map(|&ty| (0, ty)).collect());
        Some(Prototype { parameters, result, result_passing })
    }

    fn declared_prototype(&mut self, unit: &Unit, subprogram: &Node, header: &Header) -> Option<Prototype> {
        let module = &unit.module;
        let types = module.tuple(&module.node(subprogram.reference("type")?)?, "types");
        let (&result, declared) = types.split_first().unwrap_or((&None, &[]));
        let result = self.debug(unit).source_type(result);
        let (result_passing, mut formals) = match &header.parameters[..] {
            [first, rest @ ..] if first.attributes.is_result => (Passing::Indirect, rest),
            all => (Passing::Direct(module.passed_leaves(&header.result)), all),
        };
        let mut parameters = Vec::new();
        for (number, &declared) in (1..).zip(declared.iter().flatten()) {
            let ty = self.debug(unit).source_type(Some(declared));
            let passing = self.declared_passing(module, ty, &mut formals)?;
            parameters.push(Parameter { name: format!("arg{number}"), ty, passing, declared_extent: None });
        }
        formals.is_empty().then_some(Prototype { parameters, result, result_passing })
    }

    /// The formals of a declaration have no names, so a struct takes as many as it needs to be covered.
    fn declared_passing(&self, module: &Module, ty: TypeId, formals: &mut &[Formal]) -> Option<Passing> {
        let (source, target) = (&self.program.types[ty], self.program.target);
        let size = source.size(&self.program.types, target)?;
        let first = formals.first()?;
        let is_large = size > 2 * u64::from(target.pointer_bytes);
        if source.scalar().is_none() && first.ty == Ty::Ptr && (first.attributes.copied.is_some() || is_large) {
            *formals = &formals[1..];
            return Some(Passing::Indirect);
        }
        let joined = |count: usize| Ty::Struct {
            fields: formals[..count].iter().map(|formal| formal.ty.clone()).collect(),
            packed: false,
        };
        let count = (1..=formals.len()).find(|&count| module.size_of(&joined(count)).is_ok_and(|all| all >= size))?;
        let leaves = module.leaves(&joined(count)).ok()?;
        *formals = &formals[count..];
        Some(Passing::Direct(leaves))
    }
}

impl Module {
    /// The `DISubprogram` of a function that is only declared.
    fn declaration(&self, item: &Item) -> Option<Node<'_>> {
        let rest = self.text[item.header.clone()].trim_start().strip_prefix("!dbg !")?;
        self.node(rest.split(' ').next()?.parse().ok()?)
    }

    fn never_returns(&self, item: &Item) -> bool {
        let mut words = self.text[item.header.clone()].rsplit(' ');
        let Some(group) = words.find(|word| word.starts_with('#')) else { return false };
        let start = memchr::memmem::rfind(self.text.as_bytes(), format!("\nattributes {group} = ").as_bytes());
        start.is_some_and(|start| self.text[start + 1..line_end(&self.text, start + 1)].contains(" noreturn "))
    }
}

/// Whether a call at this signature passes what the prototype says, and perhaps more.
fn fits(prototype: &Prototype, signature: &Signature) -> bool {
    let types = |passing: &Passing| match passing {
        Passing::Direct(pieces) => pieces.iter().map(|piece| piece.1).collect(),
        Passing::Indirect => vec![Type::Ptr],
    };
    let (mut parameters, results) = match &prototype.result_passing {
        Passing::Indirect => (vec![Type::Ptr], Vec::new()),
        direct => (Vec::new(), types(direct)),
    };
    parameters.extend(prototype.parameters.iter().flat_map(|parameter| types(&parameter.passing)));
    signature.parameters.starts_with(&parameters) && signature.results == results
}

/// What those functions of the C library give that ask the world, or only wait for it.
fn standard_range(name: &str, signature: &Signature) -> Option<(i128, i128)> {
    let greatest = signature.results.first().map_or(0, |ty| (ty.mask() >> 1) as i128).min(i32::MAX.into());
    match name {
        "rand" | "random" | "lrand48" | "time" | "clock" => Some((0, greatest)),
        "getchar" => Some((-1, 255)),
        "srand" | "srandom" | "srand48" | "sleep" | "usleep" | "feraiseexcept" | "feclearexcept" => Some((0, 0)),
        _ => None,
    }
}

fn must_be_computed(name: &str, signature: &Signature) -> bool {
    let mut types = signature.parameters.iter().chain(&signature.results);
    // Reserved names are a compiler's or a library's helpers, unless they take nothing, as `__disable_irq` does.
    let is_helper = name.starts_with("__") && (!signature.parameters.is_empty() || types.any(|ty| !ty.is_int()));
    let is_listed = |name: &str| COMPUTING.split(' ').any(|listed| listed == name);
    is_helper || is_rusts(name) || is_listed(name) || name.strip_suffix(['f', 'l']).is_some_and(is_listed)
}

fn is_rusts(symbol: &str) -> bool {
    ["_ZN", "_RN", "_RI", "__rust", "rust_"].iter().any(|prefix| symbol.starts_with(prefix))
}

fn reports_failed_assertion(function: &Function, never_returns: bool) -> bool {
    let name = function.name.to_lowercase();
    let says_so = function.signature.results.is_empty() && FAILURE_WORDS.iter().any(|word| name.contains(word));
    name.contains("assert") && !name.contains("deassert") && (never_returns || says_so)
}
