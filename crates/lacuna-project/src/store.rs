//! Changing a file that users keep, so that neither a crash nor a second command loses any of it.

#![expect(clippy::disallowed_methods, reason = "it writes, under a lock")]

use std::fs::{self, File};
use std::io::{self, Read};
use std::time::Duration;

use camino::{Utf8Path, Utf8PathBuf};
use lacuna_db::{Content, ReadFault, read_bounded, read_content};
use lacuna_yaml::{size_limit, stored};
use same_file::Handle;

use crate::links::real;
use crate::{Error, Inputs, OsSystem, write_atomically};

/// Has `edit` make a new text from the file as it is now, while no other lacuna can write it.
/// The file keeps its encoding.
pub fn update<T>(
    inputs: &Inputs,
    path: &Utf8Path,
    edit: impl FnOnce(&Content) -> Result<(String, T), stored::Error>,
) -> Result<T, Error> {
    let failed = |cause: String| Error::Write { path: inputs.display(path), cause };
    let real = real(path);
    let _lock = lock(real.parent().unwrap_or(&real)).map_err(|error| failed(error.to_string()))?;
    let content = read_stored(path);
    let (text, outcome) = edit(&content).map_err(|error| inputs.stored_error(path, error))?;
    let bytes = match &content {
        Ok(source) if source.text == text => return Ok(outcome),
        Ok(source) if source.lossy => Err("it has bytes that are not valid text".to_owned()),
        Ok(_) => encoded_as_before(path, &text).map_err(|error| error.to_string()),
        Err(ReadFault::Missing) => Ok(text.into_bytes()),
        Err(fault) => Err(fault.to_string()),
    };
    let (bytes, limit) = (bytes.map_err(failed)?, size_limit(path));
    if bytes.len() as u64 > limit {
        return Err(failed(format!("it would be over the limit of {limit} bytes")));
    }
    write_atomically(path, &bytes).map_err(|error| failed(error.to_string()))?;
    Ok(outcome)
}

/// Gives the file a new text, unless it no longer has the one that was `expected`.
pub fn replace_text(
    inputs: &Inputs,
    path: &Utf8Path,
    expected: &str,
    new: String,
) -> Result<(), Error> {
    update(inputs, path, |content| match content {
        Ok(source) if source.text == expected => Ok((new, ())),
        _ => Err(stored::Error::at(None, "it changed after it was read, and is left as it is")),
    })
}

/// The file as it is now, for whoever must not rely on what a database remembers.
pub fn read_stored(path: &Utf8Path) -> Content {
    read_content(&OsSystem, path, size_limit(path))
}

/// A file that an argument names, which may be a pipe, or `-` for stdin.
pub fn read_argument(path: &Utf8Path) -> Content {
    read_argument_up_to(path, size_limit(path))
}

pub fn read_argument_up_to(path: &Utf8Path, limit: u64) -> Content {
    match path.as_str() {
        "-" => read_bounded(io::stdin(), 0, limit),
        _ if path.is_dir() => Err(ReadFault::NotAFile),
        _ => read_bounded(File::open(path)?, 0, limit),
    }
}

/// Held until dropped.
pub(crate) struct Lock {
    _held: Handle,
    /// The file that stands in for the folder, if one does.
    file: Option<Utf8PathBuf>,
}

impl Drop for Lock {
    /// While it is still held, so that whoever gets it next sees that it is gone.
    fn drop(&mut self) {
        self.file.iter().for_each(|path| _ = fs::remove_file(path));
    }
}

/// Files are replaced by renaming, so it is their folder that is locked.
pub(crate) fn lock(folder: &Utf8Path) -> io::Result<Lock> {
    let held = File::open(folder).and_then(locked);
    // Windows and NFS lock no folders.
    held.map(|_held| Lock { _held, file: None }).or_else(|_| lock_file(folder.join(".lacuna.lock")))
}

fn lock_file(path: Utf8PathBuf) -> io::Result<Lock> {
    // Windows refuses to open a file that is being deleted, until its last handle is closed.
    let mut patience = if cfg!(windows) { 100 } else { 0 };
    loop {
        match File::options().append(true).read(true).create(true).open(&path).and_then(locked) {
            Ok(held) if Handle::from_path(&path).is_ok_and(|now| now == held) => {
                return Ok(Lock { _held: held, file: Some(path) });
            }
            Ok(_removed) => {}
            Err(error) if error.kind() == io::ErrorKind::PermissionDenied && patience > 0 => {
                patience -= 1;
                std::thread::sleep(Duration::from_millis(10));
            }
            Err(error) => return Err(error),
        }
    }
}

fn locked(file: File) -> io::Result<Handle> {
    file.lock()?;
    Handle::from_file(file)
}

fn encoded_as_before(path: &Utf8Path, text: &str) -> io::Result<Vec<u8>> {
    if fs::metadata(path)?.permissions().readonly() {
        return Err(io::Error::other("it is read-only"));
    }
    let mut start = Vec::new();
    File::open(path)?.take(3).read_to_end(&mut start)?;
    let marked = format!("\u{FEFF}{text}");
    Ok(match start[..] {
        [0xFF, 0xFE, ..] => marked.encode_utf16().flat_map(u16::to_le_bytes).collect(),
        [0xFE, 0xFF, ..] => marked.encode_utf16().flat_map(u16::to_be_bytes).collect(),
        [0xEF, 0xBB, 0xBF] => marked.into(),
        _ => text.into(),
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_lock_file_keeps_others_out_and_is_not_left_behind() {
        let folder = tempfile::tempdir().unwrap();
        let root = Utf8Path::from_path(folder.path()).unwrap();
        let (path, count) = (root.join("lock"), root.join("count"));
        fs::write(&count, "").unwrap();
        let add_one = |_| {
            let _lock = lock_file(path.clone()).unwrap();
            fs::write(&count, fs::read_to_string(&count).unwrap() + "x").unwrap();
        };
        std::thread::scope(|scope| {
            (0..4).for_each(|_| _ = scope.spawn(|| (0..50).for_each(add_one)))
        });
        assert_eq!((fs::read(&count).unwrap().len(), path.exists()), (200, false));
    }

    #[test]
    fn a_file_that_changed_meanwhile_is_left_alone() {
        let folder = tempfile::tempdir().unwrap();
        let root = Utf8Path::from_path(folder.path()).unwrap();
        let path = root.join("a");
        fs::write(&path, "theirs").unwrap();
        let error = replace_text(&Inputs::new(root, root), &path, "ours", "x".into()).unwrap_err();
        assert!(error.to_string().contains("changed"));
        assert_eq!(fs::read_to_string(&path).unwrap(), "theirs");
    }
}
