//! The demo's input file.

use std::fs;
use std::path::Path;

use anyhow::{Context, Result, bail};

/// The file's text, without a byte-order mark.
pub(crate) fn read(path: &Path) -> Result<String> {
    let name = path.display();
    let bytes = fs::read(path).with_context(|| format!("cannot read {name}"))?;
    let valid = bytes.utf8_chunks().next().map_or("", |chunk| chunk.valid());
    // UTF-16 with no byte-order mark is often valid UTF-8, in which every other byte is NUL.
    let text = valid.split('\0').next().unwrap_or_default();
    if text.len() < bytes.len() {
        bail!("{name} is not UTF-8 text, from line {}", text.matches('\n').count() + 1);
    }
    if !text.contains('\n') && text.trim_end().contains('\r') {
        bail!("{name} ends line 1 with a carriage return alone: save it with LF or CRLF");
    }
    Ok(text.strip_prefix('\u{feff}').unwrap_or(text).to_owned())
}
