//! Letting one process at a time write a file or a folder.
//!
//! The lock is the host's, on a file of its own, so it ends with the process however that ends.

use std::fs::{File, TryLockError};
use std::io;
use std::path::{Path, PathBuf};

use super::file::Stamp;

pub(crate) struct Lock {
    path: PathBuf,
    pub(crate) file: File,
}

fn busy() -> io::Error {
    io::Error::new(io::ErrorKind::ResourceBusy, "another run is writing it")
}

impl Lock {
    /// Locks the file at `path`, which is made if need be.
    pub(crate) fn take(path: &Path) -> io::Result<Self> {
        let mut tries = 0;
        loop {
            tries += 1;
            if path.is_symlink() {
                return Err(io::Error::other(format!("{} is a symbolic link", path.display())));
            }
            let mut options = File::options();
            let file = options.read(true).write(true).create(true).truncate(false).open(path)?;
            // A file system that has no locks is no reason to refuse.
            if let Err(TryLockError::WouldBlock) = file.try_lock() {
                return Err(busy());
            }
            // The last holder may have removed the file between the opening and the locking.
            // Some file systems never show a file to be the same.
            if is_at(&file, path) || tries == 10 {
                return Ok(Self { path: path.to_owned(), file });
            }
        }
    }

    /// Fails if some process holds the lock at `path`.
    pub(super) fn check_free(path: &Path) -> io::Result<()> {
        match File::open(path).map(|file| file.try_lock_shared()) {
            Ok(Err(TryLockError::WouldBlock)) => Err(busy()),
            _ => Ok(()),
        }
    }

    /// Where the file is now. It is followed if its folder was renamed, and made again if it was
    /// deleted.
    pub(crate) fn locate(&mut self) -> io::Result<&Path> {
        if !is_at(&self.file, &self.path) {
            let is_it = |path: &PathBuf| {
                path.file_name() == self.path.file_name() && is_at(&self.file, path)
            };
            match present_path(&self.file).filter(is_it) {
                Some(path) => self.path = path,
                None => *self = Self::take(&self.path)?,
            }
        }
        Ok(&self.path)
    }
}

/// A file that holds nothing was only a lock.
impl Drop for Lock {
    fn drop(&mut self) {
        if self.file.metadata().is_ok_and(|metadata| metadata.len() == 0)
            && is_at(&self.file, &self.path)
        {
            let _ = std::fs::remove_file(&self.path);
        }
    }
}

fn is_at(file: &File, path: &Path) -> bool {
    let own = file.metadata().ok().map(|metadata| Stamp::from(&metadata));
    own.zip(Stamp::of(path)).is_some_and(|(own, other)| own.is_same_file(&other))
}

#[cfg(target_os = "linux")]
fn present_path(file: &File) -> Option<PathBuf> {
    use std::os::fd::AsRawFd;
    std::fs::read_link(format!("/proc/self/fd/{}", file.as_raw_fd())).ok()
}

#[cfg(not(target_os = "linux"))]
fn present_path(_: &File) -> Option<PathBuf> {
    None
}
