//! Reads the files that people write: sources, settings and inputs.

use std::fs::File;
use std::io::{self, Read};
use std::path::Path;

use ir::Diagnostic;

const MOST_SOURCE_BYTES: u64 = 64 << 20;
const MOST_TEXT_BYTES: u64 = 1 << 30;

/// The text of any file but a source, with no byte-order mark. Line ends stay as they are. A pipe will do.
pub fn read_text(path: &Path) -> Result<String, Diagnostic> {
    let decode = |bytes: Vec<u8>| encoding_rs::UTF_8.decode(&bytes).0.into_owned();
    let text = read_at_most(path, MOST_TEXT_BYTES).map(decode).and_then(|text| check_is_text(&text).map(|()| text));
    text.map_err(|error| Diagnostic::new(format!("cannot read {}: {error}", path.display())))
}

/// As they are, since that is how the compiler sees them. Opening a FIFO would wait for ever.
pub(crate) fn read_source(path: &Path) -> io::Result<Vec<u8>> {
    if !path.metadata()?.is_file() {
        return Err(io::Error::other("it is no ordinary file"));
    }
    read_at_most(path, MOST_SOURCE_BYTES)
}

/// Says why a compiler would make no sense of a file, in plainer words than it has.
pub(crate) fn check_source(bytes: &[u8]) -> io::Result<()> {
    let start = &bytes[..bytes.len().min(1024)];
    let zeros = start.iter().filter(|&&byte| byte == 0).count();
    if matches!(bytes, [0xff, 0xfe, ..] | [0xfe, 0xff, ..]) {
        Err(io::Error::other("it is UTF-16, which compilers do not read; save it as UTF-8"))
    } else if zeros * 8 > start.len() || zeros > 0 && str::from_utf8(bytes).is_err() {
        Err(io::Error::other(NO_TEXT))
    } else {
        Ok(())
    }
}

const NO_TEXT: &str = "it is binary, or UTF-16 with no byte-order mark; save it as UTF-8";

fn check_is_text(text: &str) -> io::Result<()> {
    if text.contains('\0') { Err(io::Error::other(NO_TEXT)) } else { Ok(()) }
}

fn read_at_most(path: &Path, most: u64) -> io::Result<Vec<u8>> {
    let too_large = || io::Error::other(format!("it is larger than the limit of {} MB", most >> 20));
    let file = File::open(path)?;
    let length = file.metadata()?.len();
    if length > most {
        return Err(too_large());
    }
    let mut bytes = Vec::with_capacity(length as usize);
    if file.take(most + 1).read_to_end(&mut bytes)? as u64 > most { Err(too_large()) } else { Ok(bytes) }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn read(bytes: &[u8]) -> Result<String, String> {
        let file = tempfile::NamedTempFile::new().unwrap();
        std::fs::write(&file, bytes).unwrap();
        read_text(file.path()).map_err(|error| error.message)
    }

    #[test]
    fn every_usual_encoding_gives_the_same_text() {
        let saved: [&[u8]; 4] =
            [b"\xc3\xa9\r\n", b"\xef\xbb\xbf\xc3\xa9\r\n", b"\xff\xfe\xe9\0\r\0\n\0", b"\xfe\xff\0\xe9\0\r\0\n"];
        saved.iter().for_each(|bytes| assert_eq!(read(bytes).unwrap(), "é\r\n"));
        assert_eq!(read(b"# \xe9\na").unwrap(), "# \u{fffd}\na");
        assert!(read(b"a\0=\0").unwrap_err().contains("UTF-16 with no byte-order mark"));
    }

    #[test]
    fn a_file_with_no_end_or_no_room_is_refused() {
        let file = tempfile::NamedTempFile::new().unwrap();
        file.as_file().set_len(MOST_TEXT_BYTES + 1).unwrap();
        assert!(read_text(file.path()).unwrap_err().message.contains("limit of 1024 MB"));
        assert!(read_at_most(Path::new("/dev/zero"), 1 << 20).unwrap_err().to_string().contains("limit of 1 MB"));
    }
}
