//! Tells by names and positions which integer is a pointer's length.

/// A parameter or a field.
pub struct Sibling<'a> {
    pub name: &'a str,
    pub is_integer: bool,
    pub is_pointer: bool,
}

/// These can be all of a length's name, or a word of it.
const WORDS: &[&str] = &[
    "n", "len", "length", "count", "cnt", "size", "sz", "num", "nb", "nelem", "nelems", "nmemb", "nitems", "nbytes",
    "npts", "npoints", "nsamples", "ntaps", "dim",
];
/// These may also be joined to a pointer's name with nothing between.
const AFFIXES: &[&str] = &["n", "len", "length", "count", "cnt", "size", "sz", "num"];

/// The index of the evident length of the pointer at `index`.
pub fn evident_length(siblings: &[Sibling], index: usize) -> Option<usize> {
    let integers = || (0..siblings.len()).filter(|&k| siblings[k].is_integer);
    let names = |k: usize, pointer: &Sibling| pointer.is_pointer && is_named_for(siblings[k].name, pointer.name);
    if let Some(own) = integers().find(|&k| names(k, &siblings[index])) {
        return Some(own);
    }
    let is_taken = |k: usize| siblings.iter().any(|pointer| names(k, pointer));
    let candidates: Vec<usize> = integers().filter(|&k| is_taken(k) || is_length(siblings[k].name)).collect();
    if let [only] = candidates[..] {
        return Some(only);
    }
    let after = (index..siblings.len()).find(|&k| !siblings[k].is_pointer);
    let before = (0..index).rfind(|&k| !siblings[k].is_pointer);
    // A list that starts with a length, as in `n, x, m, y`, goes on that way.
    let lengths_lead = candidates.first().is_some_and(|&first| siblings[..first].iter().all(|other| !other.is_pointer));
    let nearest = if lengths_lead { [before, after] } else { [after, before] };
    nearest.into_iter().flatten().find(|k| candidates.contains(k))
}

/// Whether the last value of an enum is named as the number of the others.
pub fn is_count(name: &str) -> bool {
    let words = words(name);
    let is_one_of = |word: Option<&String>, known: &[&str]| word.is_some_and(|word| known.contains(&word.as_str()));
    is_one_of(words.last(), &["count", "cnt", "max", "last", "num"]) || is_one_of(words.first(), &["num"])
}

/// Splits `num_taps` and `blockSize` into lower-case words.
fn words(name: &str) -> Vec<String> {
    let mut spaced = String::new();
    for (c, previous) in name.chars().zip(std::iter::once('_').chain(name.chars())) {
        if c.is_uppercase() && previous.is_lowercase() {
            spaced.push('_');
        }
        spaced.extend(c.to_lowercase());
    }
    spaced.split('_').filter(|word| !word.is_empty()).map(String::from).collect()
}

fn is_length(name: &str) -> bool {
    let words = words(name);
    let is_word = |word: &String| {
        let word = word.trim_end_matches(|c: char| c.is_ascii_digit());
        WORDS.contains(&word)
            || ["len", "size", "length"].iter().any(|end| word.ends_with(end))
            || word.starts_with("num") && !matches!(word, "numerator" | "number")
    };
    words.first().is_some_and(is_word) || words.last().is_some_and(is_word)
}

fn is_named_for(length: &str, pointer: &str) -> bool {
    let (length, pointer) = (words(length).concat(), words(pointer).concat());
    let rest = |affix: &&str| [length.strip_prefix(*affix), length.strip_suffix(*affix)];
    AFFIXES.iter().flat_map(rest).flatten().any(|rest| rest == pointer || rest.strip_suffix('s') == Some(&pointer))
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The length of each pointer in a list where `*` marks pointers and `.` floats.
    fn lengths(list: &str) -> String {
        let sibling = |word: &'_ str| (word.starts_with('*'), word.starts_with(char::is_alphabetic));
        let siblings: Vec<Sibling> = (list.split(' '))
            .map(|word| Sibling {
                name: word.trim_start_matches(['*', '.']),
                is_pointer: sibling(word).0,
                is_integer: sibling(word).1,
            })
            .collect();
        let pointers = (0..siblings.len()).filter(|&k| siblings[k].is_pointer);
        pointers.map(|k| evident_length(&siblings, k).map_or("-", |k| siblings[k].name)).collect::<Vec<_>>().join(" ")
    }

    #[test]
    fn finds_the_lengths_that_a_reader_would() {
        for (list, expected) in [
            ("*a n key", "n"),
            ("*x *y .gain count", "count count"),
            ("*a i j", "-"),
            ("*src *dst dst_len srclen", "srclen dst_len"),
            ("*a n1 *b n2", "n1 n2"),
            ("n1 *a n2 *b", "n1 n2"),
            ("*pSrc *pDst blockSize", "blockSize blockSize"),
            ("*x nx *y ny", "nx ny"),
            ("*taps numTaps *in len", "numTaps len"),
            ("*out numerator", "-"),
            ("*a .size", "-"),
        ] {
            assert_eq!(lengths(list), expected, "{list}");
        }
    }
}
