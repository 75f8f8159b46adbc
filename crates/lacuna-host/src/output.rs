//! Writing a file so that no reader, and no crash, ever finds half of it.

use std::fs;
use std::io::{self, Write};

use camino::Utf8Path;

/// Replaces the file, keeping its permissions. A link is written through, and a device directly.
pub fn write_atomically(path: &Utf8Path, bytes: &[u8]) -> io::Result<()> {
    let existing = fs::metadata(path).ok();
    if existing.as_ref().is_some_and(|metadata| !metadata.is_file()) {
        return fs::write(path, bytes);
    }
    let path = path.canonicalize().unwrap_or_else(|_| path.into());
    let folder = path.parent().filter(|folder| folder.is_dir());
    let folder = folder
        .ok_or_else(|| io::Error::new(io::ErrorKind::NotFound, "its folder does not exist"))?;

    // Opened here, and not by tempfile, to get the permissions of any other new file.
    let mut temporary = tempfile::Builder::new()
        .prefix(".lacuna-")
        .make_in(folder, |path| fs::File::create_new(path))?;
    if let Some(existing) = existing {
        temporary.as_file().set_permissions(existing.permissions())?;
    }
    temporary.as_file_mut().write_all(bytes)?;
    temporary.as_file().sync_data()?;
    temporary.persist(path)?;
    Ok(())
}
