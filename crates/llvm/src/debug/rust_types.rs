//! Rust's types. One whose private fields another crate keeps consistent is opaque: made-up values would break it.

use std::path::PathBuf;

use ir::{Choice, Field, Sequence, SourceType, Type, TypeId, Variant};

use super::{DebugInfo, Node, intern};
use crate::MAX_DEPTH;
use crate::rust_name::is_standard;

/// Types of the standard library whose fields are private, though any value of them will do.
const HARMLESS: &[&str] = &["Cell", "UnsafeCell", "RefCell", "RangeInclusive", "ManuallyDrop", "MaybeDangling"];
/// Their bookkeeping, which is left out and so stays zero.
const BOOKKEEPING: &[&str] = &["borrow", "exhausted"];
/// With `NonZero`, those whose invariant the harness knows and keeps.
const KNOWN: &[&str] = &["Duration", "Nanoseconds"];

impl<'a> DebugInfo<'a> {
    /// `None` for a node that means the same in C.
    pub(super) fn rust_type(&mut self, node: &Node, depth: u32) -> Option<TypeId> {
        let name = node.string("name").unwrap_or_default();
        let size = node.number::<u64>("size").unwrap_or(0) / 8;
        let ty = match (node.tag(), name.as_str()) {
            ("", "char") => SourceType::Char,
            ("", "()") => SourceType::Struct { name, size, fields: Vec::new() },
            ("pointer_type", _) => {
                let mutable = pointer_kind(&name).map(|(mutable, _)| mutable);
                let mut pointee = || self.translate(node.reference("baseType"), depth);
                match mutable {
                    Some(mutable) => {
                        SourceType::Reference { pointee: pointee(), mutable, owned: !name.starts_with('&') }
                    }
                    None if name.starts_with('*') => {
                        SourceType::Pointer { pointee: pointee(), to_const: name.starts_with("*const") }
                    }
                    None => SourceType::Opaque { name, size: Some(size) },
                }
            }
            ("structure_type" | "union_type", _) => {
                let ty = self.program.types.push(SourceType::Opaque { name, size: Some(size) });
                self.known.unfilled.push((node.id, ty));
                return Some(ty);
            }
            _ => return None,
        };
        Some(intern(&mut self.program.types, ty))
    }

    /// What a struct, an enum with fields or a union is, unless it stays opaque.
    pub(super) fn rust_composite(&mut self, node: &Node) -> Option<SourceType> {
        let (name, size) = (node.string("name")?, node.number::<u64>("size").unwrap_or(0) / 8);
        let mut members = self.module.children(node, "elements");
        if let Some(part) = members.iter().find(|member| member.tag() == "variant_part") {
            return self.choice(name, size, part);
        }
        let scopes = self.module.scopes(node);
        let Some(crate_name) = scopes.first() else {
            let is_tuple = name.starts_with('(') && !name.starts_with("(dyn ");
            return if is_tuple { Some(self.rust_struct(name, size, &members)) } else { self.slice(name, size, node) };
        };
        let stem = name.split('<').next().unwrap_or_default();
        if crate_name == "alloc" && matches!(stem, "Vec" | "String") {
            return self.vector(name, size, node);
        }
        let is_number = stem.starts_with("NonZero") || (stem.starts_with("Atomic") && stem != "AtomicPtr");
        if crate_name == "core" && (is_number || HARMLESS.contains(&stem) || KNOWN.contains(&stem)) {
            members.retain(|member| !member.string("name").is_some_and(|name| BOOKKEEPING.contains(&name.as_str())));
        } else if members.iter().any(is_private) && !self.is_users_crate(crate_name) {
            return None;
        }
        Some(match self.rust_struct(name, size, &members) {
            SourceType::Struct { name, size, fields } if node.tag() == "union_type" => {
                SourceType::Union { name, size, fields }
            }
            record => record,
        })
    }

    fn is_users_crate(&self, name: &str) -> bool {
        let is_its_file = |(other, file): &(String, PathBuf)| other == name && self.library.is_users(file);
        !is_standard(name) && (self.library.is_users_crate(name) || self.module.crate_files().iter().any(is_its_file))
    }

    fn rust_struct(&mut self, name: String, size: u64, members: &[Node]) -> SourceType {
        SourceType::Struct { name, size, fields: self.rust_fields(members) }
    }

    fn rust_fields(&mut self, members: &[Node]) -> Vec<Field> {
        let mut fields: Vec<Field> = members.iter().map(|member| self.field(member)).collect();
        for field in &mut fields {
            if let Some(position) = field.name.strip_prefix("__").filter(|digits| digits.parse::<u32>().is_ok()) {
                field.name = position.into();
            }
        }
        fields
    }

    fn choice(&mut self, name: String, size: u64, part: &Node) -> Option<SourceType> {
        let module = self.module;
        let discriminator = part.reference("discriminator").and_then(|id| module.node(id));
        let tag = match discriminator {
            Some(member) => Some((offset_of(&member), Type::Int(member.number("size").filter(|&bits| bits <= 128)?))),
            None => None,
        };
        let mut variants = Vec::new();
        for member in module.children(part, "elements") {
            if !self.is_inhabited(member.id, 0) {
                continue;
            }
            let value = member.text("extraData").and_then(|typed| typed.rsplit(' ').next()?.parse::<i128>().ok());
            let payload = module.node(member.reference("baseType")?)?;
            variants.push(Variant {
                name: member.string("name")?,
                tag: value.zip(tag).map(|(value, (_, ty))| value as u128 & ty.mask()),
                fields: self.rust_fields(&module.children(&payload, "elements")),
            });
        }
        (!variants.is_empty()).then_some(SourceType::Choice(Choice { name, size, tag, variants }))
    }

    /// `&[T]`, `&str`, or a box of either.
    fn slice(&mut self, name: String, size: u64, node: &Node) -> Option<SourceType> {
        let (mutable, pointee) = pointer_kind(&name)?;
        let is_text = pointee == "str" || pointee.starts_with("str,");
        if !is_text && !pointee.starts_with('[') {
            return None;
        }
        let (pointer_offset, pointer) = self.member_at(node, &["data_ptr"])?;
        let (length_offset, _) = self.member_at(node, &["length"])?;
        let element = self.translate(pointer.reference("baseType"), 0);
        let capacity_offset = None;
        let sequence =
            Sequence { name, size, element, pointer_offset, length_offset, capacity_offset, mutable, is_text };
        Some(SourceType::Sequence(sequence))
    }

    /// `Vec<T>` or `String`.
    fn vector(&mut self, name: String, size: u64, node: &Node) -> Option<SourceType> {
        let is_text = name == "String";
        let (start, vector) = self.member_at(node, if is_text { &["vec"] } else { &[] })?;
        let in_buffer = |field| {
            let nested = self.member_at(&vector, &["buf", "inner", field]);
            Some(start + nested.or_else(|| self.member_at(&vector, &["buf", field]))?.0)
        };
        let (pointer_offset, capacity_offset) = (in_buffer("ptr")?, Some(in_buffer("cap")?));
        let length_offset = start + self.member_at(&vector, &["len"])?.0;
        let element = self.module.children(&vector, "templateParams").first()?.reference("type");
        let (element, mutable) = (self.translate(element, 0), true);
        let sequence =
            Sequence { name, size, element, pointer_offset, length_offset, capacity_offset, mutable, is_text };
        Some(SourceType::Sequence(sequence))
    }

    /// The offset and the type of a field of a field.
    fn member_at(&self, node: &Node, path: &[&str]) -> Option<(u64, Node<'a>)> {
        let module = self.module;
        path.iter().try_fold((0u64, module.node(node.id)?), |(offset, outer), name| {
            let members = module.children(&outer, "elements");
            let member = members.iter().find(|member| member.string("name").as_deref() == Some(name))?;
            Some((offset.checked_add(offset_of(member))?, module.node(member.reference("baseType")?)?))
        })
    }

    /// Whether a type, a member or a variant has any value: `!` and `Infallible` have none.
    fn is_inhabited(&mut self, id: u32, depth: u32) -> bool {
        if let Some(&known) = self.known.inhabited.get(&id) {
            return known;
        }
        let module = self.module;
        let Some(node) = module.node(id).filter(|_| depth < MAX_DEPTH) else { return true };
        let mut parts = module.tuple(&node, "elements").into_iter().flatten();
        let is_inhabited = match node.tag() {
            "member" => node.reference("baseType").is_none_or(|ty| self.is_inhabited(ty, depth + 1)),
            "structure_type" => parts.all(|part| self.is_inhabited(part, depth + 1)),
            "variant_part" => parts.any(|part| self.is_inhabited(part, depth + 1)),
            _ => node.text("name") != Some("\"!\""),
        };
        self.known.inhabited.insert(id, is_inhabited);
        is_inhabited
    }
}

/// For a reference or a box: whether its holder may change what it points to, and the rest of its name.
fn pointer_kind(name: &str) -> Option<(bool, &str)> {
    let unique = name.strip_prefix("&mut ").or_else(|| name.strip_prefix("alloc::boxed::Box<"));
    unique.map(|rest| (true, rest)).or_else(|| Some((false, name.strip_prefix('&')?)))
}

fn offset_of(member: &Node) -> u64 {
    member.number::<u64>("offset").unwrap_or(0) / 8
}

/// A marker of size zero has no state to get wrong.
fn is_private(member: &Node) -> bool {
    !member.has_flag("DIFlagPublic") && member.number::<u64>("size").unwrap_or(0) > 0
}
