//! Source types.

use ir::{Field, SourceType, Type, TypeId};

use super::{DebugInfo, Node};
use crate::MAX_DEPTH;

impl DebugInfo<'_> {
    /// The type that a node describes. `None` is `void`.
    pub fn source_type(&mut self, id: Option<u32>) -> TypeId {
        let ty = self.translate(id, 0);
        // Fields wait until here, so that structs which point to each other need no recursion.
        while let Some((id, record)) = self.known.unfilled.pop() {
            if self.module.is_rust {
                if let Some(ty) = self.module.node(id).and_then(|node| self.rust_composite(&node)) {
                    self.program.types[record] = ty;
                }
                continue;
            }
            let members = self.module.node(id).map(|node| self.module.children(&node, "elements")).unwrap_or_default();
            let members = members.iter().filter(|member| member.tag() == "member");
            let read = members.map(|member| self.field(member)).collect();
            if let SourceType::Struct { fields, .. } | SourceType::Union { fields, .. } =
                &mut self.program.types[record]
            {
                *fields = read;
            }
        }
        ty
    }

    /// A typedef's name, or a tag as in `struct point`.
    pub fn type_named(&mut self, name: &str) -> Option<TypeId> {
        let (tags, name): (&[&str], _) = match name.split_once(' ') {
            Some(("struct", name)) => (&["structure_type"], name.trim()),
            Some(("union", name)) => (&["union_type"], name.trim()),
            Some(("enum", name)) => (&["enumeration_type"], name.trim()),
            _ if self.module.is_rust => (&["structure_type", "enumeration_type", "union_type"], name),
            _ => (&["typedef"], name),
        };
        let nodes = self.module.nodes_named(name);
        let node = nodes.iter().find(|node| tags.contains(&node.tag()) || node.kind == "DIBasicType")?;
        Some(self.source_type(Some(node.id)))
    }

    pub(super) fn translate(&mut self, id: Option<u32>, depth: u32) -> TypeId {
        let Some(id) = id else { return intern(&mut self.program.types, SourceType::Void) };
        if let Some(&ty) = self.known.types.get(&id) {
            return ty;
        }
        let ty = match self.module.node(id).filter(|_| depth < MAX_DEPTH) {
            Some(node) => self.translate_node(&node, depth + 1),
            None => intern(&mut self.program.types, SourceType::Opaque { name: "unknown".into(), size: None }),
        };
        self.known.types.insert(id, ty);
        ty
    }

    fn translate_node(&mut self, node: &Node, depth: u32) -> TypeId {
        if let Some(ty) = self.module.is_rust.then(|| self.rust_type(node, depth)).flatten() {
            return ty;
        }
        let name = node.string("name").unwrap_or_default();
        let bits: u64 = node.number("size").unwrap_or(0);
        let base = node.reference("baseType");
        let ty = match node.tag() {
            _ if node.kind == "DIBasicType" => self.basic(node, name, bits),
            _ if node.kind == "DISubroutineType" => SourceType::Function,
            _ if node.has_flag("DIFlagFwdDecl") => SourceType::Opaque { name, size: None },
            "typedef" => {
                let ty = self.translate(base, depth);
                self.name_if_anonymous(ty, name);
                return ty;
            }
            "const_type" | "volatile_type" | "restrict_type" | "atomic_type" => return self.translate(base, depth),
            "pointer_type" | "reference_type" => {
                SourceType::Pointer { pointee: self.translate(base, depth), to_const: self.is_const(base) }
            }
            "array_type" => return self.array(node, depth),
            "enumeration_type" => return self.enumeration(node, name, depth),
            tag @ ("structure_type" | "union_type") => {
                let (size, fields) = (bits / 8, Vec::new());
                let ty = self.program.types.push(match tag {
                    "union_type" => SourceType::Union { name, size, fields },
                    _ => SourceType::Struct { name, size, fields },
                });
                self.known.unfilled.push((node.id, ty));
                return ty;
            }
            _ => SourceType::Opaque { name, size: node.number::<u64>("size").map(|bits| bits / 8) },
        };
        intern(&mut self.program.types, ty)
    }

    fn basic(&mut self, node: &Node, name: String, bits: u64) -> SourceType {
        let float = |bits| if bits == 32 { Type::F32 } else { Type::F64 };
        let encoding = node.text("encoding").and_then(|text| text.strip_prefix("DW_ATE_")).unwrap_or_default();
        match (encoding, bits) {
            ("boolean", 8) => SourceType::Bool,
            ("signed" | "signed_char" | "unsigned" | "unsigned_char" | "UTF", 1..=128) => {
                SourceType::Int { bits: bits as u8, signed: encoding.starts_with("signed"), is_char: name == "char" }
            }
            ("float", 32 | 64) => SourceType::Float(float(bits)),
            ("complex_float", 64 | 128) => {
                let ty = intern(&mut self.program.types, SourceType::Float(float(bits / 2)));
                let part = |name: &str, bit_offset| Field { name: name.into(), ty, bit_offset, bit_width: None };
                let name = if bits == 64 { "float complex" } else { "double complex" };
                SourceType::Struct {
                    name: name.into(),
                    size: bits / 8,
                    fields: vec![part("re", 0), part("im", bits / 2)],
                }
            }
            ("complex_float", 129..) => SourceType::Opaque { name: "long double complex".into(), size: Some(bits / 8) },
            _ => SourceType::Opaque { name, size: Some(bits / 8) },
        }
    }

    fn array(&mut self, node: &Node, depth: u32) -> TypeId {
        let mut element = self.translate(node.reference("baseType"), depth);
        for range in self.module.children(node, "elements").iter().take(MAX_DEPTH as usize).rev() {
            element = intern(&mut self.program.types, SourceType::Array { element, length: range.number("count") });
        }
        element
    }

    fn enumeration(&mut self, node: &Node, name: String, depth: u32) -> TypeId {
        let enumerators = self.module.children(node, "elements");
        let mut variants: Vec<(String, i128)> = enumerators
            .iter()
            .filter_map(|variant| Some((variant.string("name")?, variant.number("value")?)))
            .collect();
        let base = self.translate(node.reference("baseType"), depth);
        let (base_bits, signed) = match self.program.types[base] {
            SourceType::Int { bits, signed, .. } => (bits, signed),
            _ => (32, variants.iter().any(|variant| variant.1 < 0)),
        };
        let bits = node.number("size").filter(|bits| (1..=128).contains(bits)).unwrap_or(base_bits);
        if signed && self.module.is_rust {
            // rustc writes the bits of a negative value.
            variants.iter_mut().for_each(|(_, value)| *value = Type::Int(bits).signed(*value as u128));
        }
        self.program.types.push(SourceType::Enum { name, bits, signed, variants })
    }

    pub(super) fn field(&mut self, member: &Node) -> Field {
        Field {
            name: member.string("name").unwrap_or_default(),
            ty: self.translate(member.reference("baseType"), 0),
            bit_offset: member.number("offset").unwrap_or(0),
            bit_width: member.has_flag("DIFlagBitField").then(|| member.number("size").unwrap_or(0)),
        }
    }

    fn name_if_anonymous(&mut self, ty: TypeId, typedef: String) {
        if let SourceType::Struct { name, .. } | SourceType::Union { name, .. } | SourceType::Enum { name, .. } =
            &mut self.program.types[ty]
            && name.is_empty()
        {
            *name = typedef;
        }
    }

    fn is_const(&self, id: Option<u32>) -> bool {
        let node = |id: Option<u32>| self.module.node(id?);
        std::iter::successors(node(id), |outer| node(outer.reference("baseType")))
            .take(MAX_DEPTH as usize)
            .take_while(|node| node.tag() != "pointer_type")
            .any(|node| node.tag() == "const_type")
    }
}

/// The id of a type that has no identity beyond its contents.
pub fn intern(types: &mut ir::SourceTypes, ty: SourceType) -> TypeId {
    let known = types.iter().find(|(_, other)| **other == ty).map(|(id, _)| id);
    known.unwrap_or_else(|| types.push(ty))
}
