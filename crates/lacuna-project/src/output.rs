//! Writing a file so that no reader, and no crash, ever finds half of it.

use std::fs;
use std::io::{self, Write};
use std::path::Path;

use camino::Utf8Path;
use tempfile::NamedTempFile;

/// Replaces the file, keeping its owner and permissions. A link is written through, and a device directly.
pub fn write_atomically(path: &Utf8Path, bytes: &[u8]) -> io::Result<()> {
    let existing = fs::metadata(path).ok();
    // These lead to whatever a stream is redirected to, which is not ours to replace.
    let is_stream = ["/dev/stdout", "/dev/stderr", "/dev/fd", "/proc/self/fd"]
        .iter()
        .any(|name| path.starts_with(name));
    if is_stream || existing.as_ref().is_some_and(|metadata| !metadata.is_file()) {
        return fs::File::options().append(true).open(path)?.write_all(bytes);
    }
    let path = path.canonicalize().unwrap_or_else(|_| path.into());
    staged(&path, bytes, existing)?.persist(&path)?;
    Ok(())
}

/// Fails with `AlreadyExists` if anything is at `path`, even if it appeared meanwhile.
pub fn write_new(path: &Utf8Path, bytes: &[u8]) -> io::Result<()> {
    staged(path.as_ref(), bytes, None)?.persist_noclobber(path)?;
    Ok(())
}

fn staged(path: &Path, bytes: &[u8], existing: Option<fs::Metadata>) -> io::Result<NamedTempFile> {
    let folder = path.parent().filter(|folder| folder.is_dir());
    let folder = folder
        .ok_or_else(|| io::Error::new(io::ErrorKind::NotFound, "its folder does not exist"))?;

    // Opened here, and not by tempfile, to get the permissions of any other new file.
    let mut temporary = tempfile::Builder::new()
        .prefix(".lacuna-")
        .make_in(folder, |path| fs::File::create_new(path))?;
    if let Some(existing) = existing {
        #[cfg(unix)]
        {
            use std::os::unix::fs::{MetadataExt, fchown};
            // Only root may, and only root needs to.
            _ = fchown(temporary.as_file(), Some(existing.uid()), Some(existing.gid()));
        }
        temporary.as_file().set_permissions(existing.permissions())?;
    }
    temporary.as_file_mut().write_all(bytes)?;
    temporary.as_file().sync_data()?;
    Ok(temporary)
}
