//! Reading and replacing the user's files.

use std::fs::{self, File, Metadata};
use std::io::{self, BufWriter, IntoInnerError, Read, Write};
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use tempfile::NamedTempFile;
use xxhash_rust::xxh3::xxh3_64;

use super::{journal, lock::Lock};
use crate::results::{Diagnostic, Result};

/// The largest file that is read, but for a tape.
pub(crate) const SIZE_LIMIT: u64 = 1 << 30;

/// How many symbolic links in a row are followed.
const MOST_LINKS: usize = 40;

/// Reads a whole file of at most `limit` bytes.
pub(crate) fn read(path: &Path, limit: u64) -> Result<Vec<u8>> {
    let unreadable =
        |error: io::Error| Diagnostic::error(format!("cannot be read: {error}")).in_file(path);
    let too_large = || {
        Diagnostic::error(format!("is larger than the limit of {} MiB", limit >> 20)).in_file(path)
    };
    let file = File::open(path).map_err(unreadable)?;
    let size = file.metadata().map_err(unreadable)?.len();
    if size > limit {
        return Err(too_large());
    }
    // A pipe has no size to ask for, so the reading itself is bounded too.
    let mut bytes = Vec::with_capacity(size as usize);
    file.take(limit + 1).read_to_end(&mut bytes).map_err(unreadable)?;
    if bytes.len() as u64 > limit {
        return Err(too_large());
    }
    Ok(bytes)
}

/// Writes beside `path` and renames, so that a kill leaves the old file or the new one, whole.
pub(crate) fn replace(path: &Path, contents: &[u8]) -> Result<()> {
    replace_with_pieces(path, &[contents])
}

pub(crate) fn replace_with_pieces(path: &Path, pieces: &[impl AsRef<[u8]>]) -> Result<()> {
    let journal = journal::path_for(path);
    Lock::check_free(&journal)
        .and_then(|()| Replacement::holding(path, pieces)?.commit())
        .map_err(|error| unwritable(path, &error))?;
    // What a killed run has left was for the old file.
    if Stamp::of(&journal).is_some_and(|stamp| stamp.length > 0) {
        let _ = Lock::take(&journal).and_then(|lock| lock.file.set_len(0));
    }
    Ok(())
}

pub(crate) fn unwritable(path: &Path, error: &io::Error) -> Diagnostic {
    Diagnostic::error(format!("cannot be written: {error}")).in_file(path)
}

/// A file that is being written beside the one that it is to replace. Dropping it removes it.
pub(crate) struct Replacement {
    beside: NamedTempFile,
    target: PathBuf,
}

impl Replacement {
    pub(crate) fn begin(path: &Path) -> io::Result<Self> {
        let target = behind_link(path);
        let beside = tempfile::Builder::new()
            .prefix(&Self::prefix(&target))
            .make_in(folder_of(&target), |name| File::create_new(name));
        // The temporary name means nothing to the user.
        Ok(Self { beside: beside.map_err(|error| io::Error::from(error.kind()))?, target })
    }

    pub(crate) fn holding(path: &Path, pieces: &[impl AsRef<[u8]>]) -> io::Result<Self> {
        let mut file = BufWriter::with_capacity(1 << 18, Self::begin(path)?);
        pieces.iter().try_for_each(|piece| file.write_all(piece.as_ref()))?;
        file.into_inner().map_err(IntoInnerError::into_error)
    }

    fn prefix(target: &Path) -> String {
        let name = target.file_name().unwrap_or_default();
        format!(".vigil360-{:016x}-", xxh3_64(name.as_encoded_bytes()))
    }

    /// Removes the replacements of `path` that killed runs have left. The caller holds its lock.
    pub(crate) fn remove_leftovers(path: &Path) {
        let prefix = Self::prefix(path);
        for entry in fs::read_dir(folder_of(path)).into_iter().flatten().flatten() {
            if entry.file_name().as_encoded_bytes().starts_with(prefix.as_bytes()) {
                let _ = fs::remove_file(entry.path());
            }
        }
    }

    pub(crate) fn sync(&self) -> io::Result<()> {
        self.beside.as_file().sync_data()
    }

    pub(crate) fn commit(self) -> io::Result<()> {
        let Self { beside, target } = self;
        if let Ok(old) = fs::metadata(&target) {
            if !old.is_file() {
                return Err(io::Error::other("it is not a regular file"));
            }
            beside.as_file().set_permissions(old.permissions())?;
            beside.as_file().sync_data()?;
        }
        beside.persist(&target)?;
        Ok(())
    }
}

impl Write for Replacement {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.beside.as_file_mut().write(bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        self.beside.flush()
    }
}

/// Tells one state of a file from another without reading it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Stamp {
    /// The device and the inode, on hosts that have them.
    identity: (u64, u64),
    pub(crate) length: u64,
    modified: Option<SystemTime>,
}

impl From<&Metadata> for Stamp {
    fn from(metadata: &Metadata) -> Self {
        #[cfg(unix)]
        let identity = {
            use std::os::unix::fs::MetadataExt;
            (metadata.dev(), metadata.ino())
        };
        #[cfg(not(unix))]
        let identity = (0, 0);
        Self { identity, length: metadata.len(), modified: metadata.modified().ok() }
    }
}

impl Stamp {
    /// None if there is no such file.
    pub(crate) fn of(path: &Path) -> Option<Self> {
        path.metadata().ok().as_ref().map(Self::from)
    }

    pub(super) fn is_same_file(&self, other: &Self) -> bool {
        self.identity == other.identity
    }
}

/// Whether the file has hard links, as a backup may be.
#[cfg(unix)]
pub(super) fn has_other_names(metadata: &Metadata) -> bool {
    std::os::unix::fs::MetadataExt::nlink(metadata) > 1
}

#[cfg(not(unix))]
pub(super) fn has_other_names(_: &Metadata) -> bool {
    false
}

/// The file that `path` leads to. Renaming onto a symbolic link would replace only the link.
pub(super) fn behind_link(path: &Path) -> PathBuf {
    let target = path.is_symlink().then(|| fs::canonicalize(path).ok()).flatten();
    // What a link leads to need not exist yet.
    let next = |link: &PathBuf| Some(folder_of(link).join(fs::read_link(link).ok()?));
    let last = || std::iter::successors(Some(path.to_owned()), next).take(MOST_LINKS).last();
    target.or_else(last).expect("the path itself comes first")
}

pub(crate) fn folder_of(path: &Path) -> &Path {
    path.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(Path::new("."))
}

/// `path` with `label` before what says its format: `a.old.aws`, or `a.old.ckd.gz`.
pub(crate) fn labelled(path: &Path, label: &str) -> PathBuf {
    match path.extension() {
        Some(gz) if extension(path) == "gz" => {
            labelled(&path.with_extension(""), label).with_added_extension(gz)
        }
        Some(format) => path.with_extension(label).with_added_extension(format),
        None => path.with_added_extension(label),
    }
}

/// The first of `a.old.aws`, `a.old-2.aws` and so on that no file has.
pub(crate) fn unused(path: &Path, label: &str) -> PathBuf {
    let labels = (2_u64..).map(|number| format!("{label}-{number}"));
    let mut names =
        [label.to_owned()].into_iter().chain(labels).map(|label| labelled(path, &label));
    names.find(|name| name.symlink_metadata().is_err()).expect("there is no last number")
}

/// Up to `length` bytes from the start of a regular file.
pub(crate) fn read_start(path: &Path, length: usize) -> Result<Vec<u8>> {
    let start = File::open(path).and_then(|file| journal::read_at(&file, 0, length));
    start.map_err(|error| Diagnostic::error(format!("cannot be read: {error}")).in_file(path))
}

/// The extension of `path` in lower case, or nothing.
pub(crate) fn extension(path: &Path) -> String {
    path.extension().unwrap_or_default().to_string_lossy().to_lowercase()
}

/// The one name of a file that need not exist yet. None if its folder does not.
pub(crate) fn resolve(path: &Path) -> Option<PathBuf> {
    let path = std::path::absolute(path).ok()?;
    path.canonicalize()
        .ok()
        .or_else(|| Some(path.parent()?.canonicalize().ok()?.join(path.file_name()?)))
}

pub(crate) fn is_same(a: &Path, b: &Path) -> bool {
    resolve(a).is_some_and(|a| resolve(b) == Some(a))
}
