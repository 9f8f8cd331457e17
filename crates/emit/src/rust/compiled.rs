//! What the compiler's name for a function tells that the source does not: what a macro made, and a trait's `Self`.

use super::outline::{Item, Outline, Owner};
use crate::text::{is_word, read, tokens};

const STANDARD: [&str; 3] = ["core", "alloc", "std"];

/// The type and the trait of `<Type as Trait>::name`, if a test can name all that is in them.
pub fn implementation(name: &str, outline: &Outline) -> Option<Owner> {
    let (ty, implemented) = name.strip_prefix('<')?.rsplit_once(">::")?.0.split_once(" as ")?;
    // The standard library's traits are defined in private modules, and offered one level below its root.
    let (path, arguments) = implemented.split_at(implemented.find('<').unwrap_or(implemented.len()));
    let implemented = match path.split("::").collect::<Vec<_>>()[..] {
        [root, module, .., last] if STANDARD.contains(&root) => format!("std::{module}::{last}{arguments}"),
        _ => implemented.into(),
    };
    Some(Owner { generics: Vec::new(), ty: words(ty, outline)?, implements: words(&implemented, outline)? })
}

/// A function that a macro wrote at this place. None if it is generic, or may be out of a test's reach.
pub fn expanded(name: &str, at: &ir::Position, outline: &Outline) -> Option<Item> {
    let (parent, own) = name.rsplit_once("::").filter(|(_, own)| is_word(own))?;
    let source = read(&at.path)?;
    let line = tokens(source.lines().nth(at.line.checked_sub(1)? as usize)?, true);
    let head: Vec<&str> = line[..line.iter().position(|it| it.text == "fn")?].iter().map(|it| it.text).collect();
    let item = Item { name: own.into(), is_unsafe: head.contains(&"unsafe"), ..Item::default() };
    let module: Vec<String> = parent.split("::").skip(1).map(str::to_owned).collect();
    if is_word(parent.split("::").next()?) && outline.items.iter().any(|other| other.module == module) {
        return Some(Item { scope: module.clone(), module, is_private: true, ..item });
    }
    let is_public = head.first() == Some(&"pub") && (head.get(1) != Some(&"(") || head.get(2) == Some(&"crate"));
    let owner = match implementation(name, outline) {
        Some(owner) => owner,
        None if is_public => Owner { ty: words(parent, outline)?, ..Owner::default() },
        None => return None,
    };
    let mut named = owner.ty.iter().chain(&owner.implements).filter_map(|word| outline.find_type(word, &[]));
    let module = named.next().map(|it| it.module.clone()).unwrap_or_default();
    Some(Item { module, owner: Some(owner), ..item })
}

/// The tokens of a type, if each path in it is built in, shallow in the standard library, or the one type of its name.
fn words(ty: &str, outline: &Outline) -> Option<Vec<String>> {
    let is_known = |path: &str| match path.split("::").collect::<Vec<_>>()[..] {
        [word] => !word.starts_with(char::is_uppercase),
        [root, _, _] if STANDARD.contains(&root) => root != "alloc",
        [_, ref module @ .., last] => {
            let mut named = outline.items.iter().filter(|item| item.name == last && item.keyword != "fn");
            named.next().is_some_and(|item| item.module == module) && named.all(|item| item.module == module)
        }
        [] => true,
    };
    let mut paths = ty.split(|letter: char| !letter.is_alphanumeric() && !"_:".contains(letter));
    paths.all(is_known).then(|| tokens(ty, true).iter().map(|token| token.text.into()).collect())
}
