//! Which nodes of a function's syntax tree are points, and of what type.

use subject::Wanted;

use super::ast::{Ast, Node};

/// The types that have a marker. Each is known by its index.
pub(super) const TYPES: [&str; 16] = [
    "_Bool",
    "int",
    "unsigned int",
    "char",
    "signed char",
    "unsigned char",
    "short",
    "unsigned short",
    "long",
    "unsigned long",
    "long long",
    "unsigned long long",
    "float",
    "double",
    "__int128",
    "unsigned __int128",
];
const BOOL: usize = 0;
const INT: usize = 1;
const UNSIGNED: usize = 2;

/// Built-in functions that look at their arguments and do not evaluate them.
const UNEVALUATING: [&str; 6] =
    ["constant_p", "classify_type", "object_size", "assume", "va_start", "nondeterministic"];

/// An expression whose value is used.
pub(super) struct Found {
    /// The expression, then each pair of parentheses around it.
    pub nodes: Vec<usize>,
    pub passage: Passage,
    /// Whether it initialises a `const` variable, which clang may let stand where C asks for a constant.
    pub may_be_folded: bool,
}

/// How a value goes through its marker, by indices into [`TYPES`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Passage {
    /// The marker's type. With none, it is left to clang, which alone knows how wide an enumeration is.
    pub ty: Option<usize>,
    /// What the result is then cast to, so that the expression around it keeps its meaning.
    pub cast: Option<usize>,
}

/// What becomes of an expression's value.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Use {
    Value,
    /// It is only compared with zero.
    Truth,
    Discarded,
    /// It is not evaluated at run time, or must stay a constant. So it is with all its parts.
    Untouched,
}

/// `is_enum` tells an enumeration from a struct, where only a typedef names it.
pub(super) fn find(ast: &Ast, body: usize, wanted: Wanted, is_enum: &mut dyn FnMut(&str) -> bool) -> Vec<Found> {
    let (mut found, mut pending) = (Vec::new(), vec![(body, Use::Discarded, false)]);
    while let Some((index, usage, may_be_folded)) = pending.pop() {
        let node = &ast.nodes[index];
        if matches!(usage, Use::Value | Use::Truth)
            && computes(node)
            && let Some(passage) = passage(ast, index, usage, wanted, is_enum)
        {
            found.push(Found { nodes: spellings(ast, index), passage, may_be_folded });
        }
        let may_be_folded = may_be_folded || node.kind == "VarDecl" && node.ty.starts_with("const ");
        let parts = node.children.iter().enumerate();
        let parts = parts.map(|(number, &child)| (child, use_of_child(ast, node, usage, number), may_be_folded));
        pending.extend(parts.filter(|part| part.1 != Use::Untouched));
    }
    found
}

/// Whether a node gives a value of its own, and does not merely hand one on.
fn computes(node: &Node) -> bool {
    node.is_rvalue
        && match node.kind {
            "ImplicitCastExpr" => {
                node.operation == "LValueToRValue" && !node.ty.starts_with("_Atomic") || is_atomic(node)
            }
            "BinaryOperator" | "UnaryOperator" => !matches!(node.operation, "," | "__extension__"),
            "ParenExpr" | "InitListExpr" | "ImplicitValueInitExpr" | "ConstantExpr" | "OpaqueValueExpr" => false,
            "GenericSelectionExpr" | "NoInitExpr" => false,
            _ => true,
        }
}

fn is_atomic(node: &Node) -> bool {
    node.operation == "AtomicToNonAtomic"
}

fn use_of_child(ast: &Ast, node: &Node, usage: Use, number: usize) -> Use {
    let (child, is_last) = (node.children[number], number + 1 == node.children.len());
    let unless_constant = || if is_constant(ast, child) { Use::Untouched } else { Use::Value };
    let unless_discarded = |used| if usage == Use::Discarded { usage } else { used };
    match (node.kind, node.operation, number) {
        ("IfStmt" | "WhileStmt" | "ConditionalOperator", _, 0) | ("DoStmt", _, 1) | ("ForStmt", _, 2) => Use::Truth,
        ("SwitchStmt" | "ReturnStmt" | "IndirectGotoStmt" | "BinaryConditionalOperator", _, 0) => Use::Value,
        // Only the body of a statement expression has a value.
        ("CompoundStmt", ..) if is_last => usage,
        ("CaseStmt", ..) if !is_last => Use::Untouched,
        ("CompoundStmt" | "IfStmt" | "WhileStmt" | "DoStmt" | "ForStmt" | "SwitchStmt" | "CaseStmt", ..)
        | ("DefaultStmt" | "LabelStmt" | "AttributedStmt" | "DeclStmt", ..)
        | (_, "ToVoid", _)
        | (_, ",", 0) => Use::Discarded,
        ("VarDecl", ..) if !node.is_static => Use::Value,
        ("ParenExpr", ..) | (_, "," | "__extension__", _) => usage,
        ("ConditionalOperator" | "StmtExpr", ..) | ("BinaryConditionalOperator", _, 3) => unless_discarded(Use::Value),
        (_, "!", _) | (_, "&&" | "||", 0) => Use::Truth,
        (_, "&&" | "||", _) => unless_discarded(Use::Truth),
        (_, "NullToPointer" | "IntegralToPointer" | "VectorSplat", _) | ("AtomicExpr", ..) => unless_constant(),
        ("ImplicitCastExpr", ..) if is_atomic(node) => Use::Value,
        ("ImplicitCastExpr", ..) => usage,
        ("GenericSelectionExpr", ..) if ast.nodes[child].is_selected => unless_discarded(Use::Value),
        _ if node.is_selected => usage,
        ("CallExpr", ..) => match builtin(ast, node) {
            Some(name) if UNEVALUATING.iter().any(|word| name.contains(word)) => Use::Untouched,
            Some(_) => unless_constant(),
            None => Use::Value,
        },
        ("BinaryOperator" | "CompoundAssignOperator" | "UnaryOperator" | "CStyleCastExpr" | "MemberExpr", ..)
        | ("ArraySubscriptExpr" | "InitListExpr" | "CompoundLiteralExpr" | "DesignatedInitUpdateExpr", ..) => {
            Use::Value
        }
        _ => Use::Untouched,
    }
}

fn builtin<'a>(ast: &Ast<'a>, call: &Node) -> Option<&'a str> {
    let callee = *call.children.first()?;
    let name = ast.subtree(callee).map(|node| ast.nodes[node].name).find(|name| !name.is_empty())?;
    (ast.nodes[callee].operation == "BuiltinFnToFnPtr" || name.starts_with("__builtin_")).then_some(name)
}

fn is_constant(ast: &Ast, node: usize) -> bool {
    let varies = |node: &Node| matches!(node.operation, "LValueToRValue" | "++" | "--") || node.kind == "CallExpr";
    !ast.nodes[ast.subtree(node)].iter().any(varies)
}

fn passage(
    ast: &Ast,
    index: usize,
    usage: Use,
    wanted: Wanted,
    is_enum: &mut dyn FnMut(&str) -> bool,
) -> Option<Passage> {
    let node = &ast.nodes[index];
    let ty = type_of(node);
    let is_logical = matches!(node.operation, "<" | "<=" | ">" | ">=" | "==" | "!=" | "&&" | "||" | "!");
    let is_boolean = ty == Some(BOOL) || ty == Some(INT) && (is_logical || is_true_or_false(ast, node));
    let is_float = ty.is_some_and(|ty| matches!(TYPES[ty], "float" | "double"));
    let is_wanted = match wanted {
        Wanted::Booleans => {
            let cast = (ty != Some(BOOL)).then_some(INT);
            return (is_boolean || usage == Use::Truth).then_some(Passage { ty: Some(BOOL), cast });
        }
        Wanted::Floats => is_float,
        Wanted::Integers if ty.is_some() => !is_boolean && !is_float,
        Wanted::Integers => !node.ty.contains('*') && (node.ty.starts_with("enum ") || is_enum(node.ty)),
    };
    is_wanted.then(|| Passage { ty, cast: promotion(ast, index).filter(|_| !is_float) })
}

fn type_of(node: &Node) -> Option<usize> {
    let name = node.ty.trim_start_matches("const ").trim_start_matches("volatile ");
    TYPES.iter().position(|&known| known == name).or((name == "bool").then_some(BOOL))
}

/// Before C23 they are macros for integers.
fn is_true_or_false(ast: &Ast, node: &Node) -> bool {
    let spelling = node.first.and_then(|token| token.spelling);
    node.kind == "IntegerLiteral" && spelling.is_some_and(|place| ast.files[place.file].ends_with("stdbool.h"))
}

/// A narrow `unsigned` bit-field is promoted to `int`, which a marker's result would not be. The dump does not say
/// which members are bit-fields, so each one's conversion is spelled out.
fn promotion(ast: &Ast, index: usize) -> Option<usize> {
    let nodes = &ast.nodes;
    let mut leftmost = std::iter::successors(Some(&nodes[index]), |node| Some(&nodes[*node.children.first()?]));
    leftmost.find(|node| node.kind == "MemberExpr")?;
    let mut outer = std::iter::successors(nodes[index].parent, |&node| nodes[node].parent).map(|node| &nodes[node]);
    let hands_on = |node: &Node| {
        matches!(node.kind, "ParenExpr" | "GenericSelectionExpr") || node.is_selected || node.operation == ","
    };
    let cast = outer.find(|node| !hands_on(node))?;
    type_of(cast).filter(|&ty| cast.operation == "IntegralCast" && cast.kind == "ImplicitCastExpr" && ty <= UNSIGNED)
}

fn spellings(ast: &Ast, index: usize) -> Vec<usize> {
    let nodes = &ast.nodes;
    let is_wrapper = |node: usize| {
        nodes[node].kind == "ParenExpr" || nodes[node].operation == "LValueToRValue" || is_atomic(&nodes[node])
    };
    let inward =
        std::iter::successors(Some(index), |&node| nodes[node].children.first().copied().filter(|_| is_wrapper(node)));
    let mut spellings: Vec<usize> = inward.collect();
    spellings.reverse();
    let outward = std::iter::successors(nodes[index].parent, |&node| nodes[node].parent);
    spellings.extend(
        outward.take_while(|&node| nodes[node].kind == "ParenExpr" || nodes[node].operation == "__extension__"),
    );
    spellings
}
